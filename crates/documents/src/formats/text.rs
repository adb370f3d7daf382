//! Plain text in paragraphs. A wrapped one is translated whole, and wrapped again.

use tolmach_corpus::paragraph_lines;

use crate::edit::Reader;
use crate::flow::{Flow, Split};
use crate::wrap::{Wrapped, trimmed_lines};

pub fn read(reader: &mut Reader) {
    let lines = trimmed_lines(reader.text);
    for paragraph in paragraph_lines(reader.text, &reader.tokenizer()) {
        let (wrapped, [from, to]) = (Wrapped(lines[paragraph].to_vec()), reader.languages.clone());
        let mut flow = Flow::default();
        super::message::add_text(&mut flow, &wrapped.joined(reader.text, &from));
        let passage = reader.passage(flow, Split::Sentences);
        reader.edit(wrapped.range(), passage.segments.clone(), move |writer| {
            let text = writer.passage(&passage, str::to_owned);
            let ends =
                wrapped.0.array_windows().map(|[line, next]| &writer.text[line.end..next.start]);
            let pieces = [""].into_iter().chain(ends).zip(wrapped.share(&text, &to));
            pieces.filter(|(_, piece)| !piece.is_empty()).flat_map(<[&str; 2]>::from).collect()
        });
    }
}
