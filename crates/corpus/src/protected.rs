//! Tokens that are not language, and so are never split or recased: URLs, addresses, placeholders,
//! tags and entities. Each matcher gives the length of its match at the start of spaceless text.

use crate::chars::{is_mark, is_unspaced, is_word_start};

/// Bounds each look ahead, so that a long run without spaces is scanned in linear time.
const LONGEST_NAME: usize = 128;

/// The length of the protected token at the start of `text`.
pub(crate) fn protected_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    match bytes.first()? {
        b'%' => percent_placeholder(bytes),
        b'{' => braces(text),
        b'$' => braces(&text[1..]).map(|length| length + 1),
        b'<' => tag(bytes),
        b'&' => entity(bytes),
        b'@' | b'#' => handle(bytes),
        b'[' => index(bytes),
        _ => url(text).or_else(|| address(text)),
    }
}

/// Whether a token is an address, a placeholder, a tag or the like, which must not be changed.
pub fn is_protected(token: &str) -> bool {
    protected_length(token).or_else(|| path_length(token)) == Some(token.len())
}

/// Whether a token is a placeholder such as `%s`, `{name}` or `<1/>`, which a program fills in.
pub fn is_placeholder(token: &str) -> bool {
    (token.starts_with(['%', '{', '$']) && token != "%%" || token.ends_with("/>"))
        && protected_length(token) == Some(token.len())
}

/// Whether a token is a tag. A numbered one, as in `<1/>`, stands for a word, and is none.
pub fn is_markup(token: &str) -> bool {
    is_tag(token) && !token[1..].starts_with(char::is_numeric)
}

pub(crate) fn is_tag(token: &str) -> bool {
    token.starts_with('<') && tag(token.as_bytes()) == Some(token.len())
}

/// The length of `/etc/hosts`, `~/notes` or `.profile`, which are paths only after a space.
pub(crate) fn path_length(text: &str) -> Option<usize> {
    let name = ["/", "./", "../", "~/", "."].iter().find_map(|start| text.strip_prefix(start))?;
    let end = run(text.as_bytes(), 0, |byte| is_name(byte) || b"/.-~".contains(&byte));
    let is_path = name.starts_with(|c: char| c.is_ascii_lowercase()) || text[1..end].contains('/');
    (is_path && !text[end..].starts_with(is_word_start))
        .then(|| text[..end].trim_end_matches('.').len())
}

/// `[1]` and `[x]`.
fn index(bytes: &[u8]) -> Option<usize> {
    let digits = run(bytes, 1, |byte| byte.is_ascii_digit());
    one_of(bytes, digits.max(2), b"]").filter(|_| is_name(bytes[1]))
}

/// Where the run of accepted bytes that starts at `from` ends.
fn run(bytes: &[u8], from: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + bytes.iter().skip(from).take(LONGEST_NAME).take_while(|&&byte| accept(byte)).count()
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// `at + 1`, if one of `options` stands at `at`.
fn one_of(bytes: &[u8], at: usize, options: &[u8]) -> Option<usize> {
    options.contains(bytes.get(at)?).then_some(at + 1)
}

/// `%s`, `%1$s`, `%-5.2f`, `%(name)s`, `%{name}`, `%1` and `%%`.
fn percent_placeholder(bytes: &[u8]) -> Option<usize> {
    if let Some(name) = one_of(bytes, 1, b"{") {
        return one_of(bytes, run(bytes, name, is_name), b"}");
    }
    let digits = run(bytes, 1, |byte| byte.is_ascii_digit());
    let flags = match one_of(bytes, 1, b"(") {
        Some(name) => one_of(bytes, run(bytes, name, is_name), b")")?,
        None => one_of(bytes, digits, b"$").unwrap_or(1),
    };
    let width = run(bytes, flags, |byte| byte.is_ascii_digit() || b"-+#.*".contains(&byte));
    let size = run(bytes, width, |byte| b"lhz".contains(&byte));
    one_of(bytes, size, b"sdiufFeEgGxXocpr@SD")
        .or_else(|| one_of(bytes, 1, b"%"))
        .or((digits > 1).then_some(digits))
}

/// `{name}`, `{0:d}`, `{}` and `{{name}}`.
fn braces(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let depth = run(bytes, 0, |byte| byte == b'{');
    let inside = run(bytes, depth, |byte| byte != b'{' && byte != b'}');
    (depth > 0 && run(bytes, inside, |byte| byte == b'}') >= inside + depth)
        .then_some(inside + depth)
}

/// `<b>`, `</b>` and `<br/>`.
fn tag(bytes: &[u8]) -> Option<usize> {
    let name = one_of(bytes, 1, b"/").unwrap_or(1);
    let end = run(bytes, name, is_name);
    one_of(bytes, one_of(bytes, end, b"/").unwrap_or(end), b">").filter(|_| end > name)
}

/// `&amp;` and `&#39;`.
fn entity(bytes: &[u8]) -> Option<usize> {
    let name = one_of(bytes, 1, b"#").unwrap_or(1);
    let end = run(bytes, name, is_name);
    one_of(bytes, end, b";").filter(|_| end > name + 1)
}

/// `@name` and `#topic`.
fn handle(bytes: &[u8]) -> Option<usize> {
    let end = run(bytes, 1, is_name);
    (bytes.get(1)?.is_ascii_alphabetic() && bytes.get(end).is_none_or(u8::is_ascii)).then_some(end)
}

fn url(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let host = run(bytes, 0, |byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    let has_scheme = bytes[host..].starts_with(b"://");
    let has_www = host > 4 && bytes[..4].eq_ignore_ascii_case(b"www.");
    // Without either, only a path tells `example.org/a` from words and punctuation.
    let has_path = matches!(bytes[host..], [b'/', ..] | [b'?', b'a'..=b'z', ..])
        && text[..host].rsplit_once('.').is_some_and(|(_, top)| {
            top.len() > 1 && top.bytes().all(|byte| byte.is_ascii_alphabetic())
        });
    if !(has_scheme || has_www || has_path) || !bytes[0].is_ascii_alphanumeric() {
        return None;
    }
    let mut open = 0;
    let mut previous = ' ';
    let end = text.find(|c: char| {
        open += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        // Chinese or Thai is part of a URL after a separator, and otherwise the sentence going on.
        let goes_on = is_unspaced(c) && previous.is_ascii_alphanumeric();
        previous = c;
        open < 0 || goes_on || "<>\"“”«»’，。、；！？（）「」".contains(c)
    });
    let url = &text[..end.unwrap_or(text.len())];
    Some(url.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '…']).len())
}

/// An e-mail address.
fn address(text: &str) -> Option<usize> {
    let at = text.bytes().take(LONGEST_NAME).position(|byte| byte == b'@')?;
    let allowed =
        |others: &'static str| move |c: char| is_word_start(c) || is_mark(c) || others.contains(c);
    let (name, rest) = (&text[..at], &text[at + 1..]);
    if !(name.starts_with(is_word_start)
        && name.chars().all(allowed(".+-%:"))
        && rest.starts_with(is_word_start))
    {
        return None;
    }
    let domain = &rest[..rest.len() - rest.trim_start_matches(allowed(".-")).len()];
    Some(at + 1 + domain.trim_end_matches(['.', '-']).len())
}
