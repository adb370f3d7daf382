//! A trained network with its subwords, as one table.

use std::sync::{Arc, OnceLock};

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use tolmach_corpus::Language;
use tolmach_store::{Array, Kind, Reader, Stored, Writer};

use crate::inference::{Output, Quantized};
use crate::layout::{Layout, POSITIONS};
use crate::lexicon::{END, Lexicon, as_slot, tag};
use crate::{Direction, Error, Shape};

/// Translates between its languages, from any number of threads. Cloning it copies no weights.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) lexicon: Lexicon,
    pub(crate) layout: Arc<Layout>,
    pub(crate) parameters: Array<f32>,
    pub(crate) positions: Array<f32>,
    pub(crate) quantized: Quantized,
    /// For each language and precision, all that can be written in it, once that is needed.
    pub(crate) whole_outputs: Arc<[[OnceLock<Output>; 2]]>,
    /// For each language, the log probability of each id, once that is needed.
    unigrams: Arc<OnceLock<Vec<Vec<f32>>>>,
}

impl Model {
    pub(crate) fn new(lexicon: Lexicon, layout: Layout, parameters: Vec<f32>) -> Model {
        let (positions, quantized) =
            (layout.positions().into(), Quantized::new(&layout, &parameters));
        Model::of(lexicon, layout, [parameters.into(), positions], quantized)
    }

    fn of(
        lexicon: Lexicon,
        layout: Layout,
        [parameters, positions]: [Array<f32>; 2],
        quantized: Quantized,
    ) -> Model {
        let whole_outputs = lexicon.languages.iter().map(|_| Default::default()).collect();
        Model {
            lexicon,
            layout: layout.into(),
            parameters,
            positions,
            quantized,
            whole_outputs,
            unigrams: Arc::default(),
        }
    }

    /// Its sizes.
    pub fn shape(&self) -> Shape {
        self.layout.shape
    }

    /// The number of its parameters.
    pub fn parameters(&self) -> usize {
        self.layout.length
    }

    /// The number of its subwords and marks, and of those that it can write.
    pub fn subwords(&self) -> [usize; 2] {
        [self.lexicon.subword_of.len(), self.lexicon.outputs]
    }

    /// What a [`Direction`] counts in.
    pub fn languages(&self) -> &[Language] {
        &self.lexicon.languages
    }

    /// Those that it was trained on. It also translates from any of their sources to any of their targets.
    pub fn directions(&self) -> &[Direction] {
        &self.lexicon.directions
    }

    /// The one of `languages` whose subwords make some words likeliest.
    pub fn identify(&self, words: &[&str], languages: &[usize]) -> Option<usize> {
        let unigram = |inventory: &[[u32; 2]]| {
            let total = inventory.iter().map(|own| own[1] as f32).sum::<f32>() + 1.0;
            let mut logs = vec![(0.01 / total).ln(); self.subwords()[0]];
            for &[id, count] in inventory {
                logs.get_mut(id as usize)
                    .into_iter()
                    .for_each(|log| *log = (count as f32 / total).ln());
            }
            logs
        };
        let unigrams =
            self.unigrams.get_or_init(|| self.lexicon.inventories.iter().map(unigram).collect());
        let ids = self.lexicon.source(words, 0).ids;
        let score = |language: usize| -> f32 {
            let is_subword = |id: &&u32| !self.lexicon.piece(**id).is_empty();
            ids.iter()
                .filter(is_subword)
                .filter_map(|&id| unigrams.get(language)?.get(id as usize))
                .sum()
        };
        languages.iter().copied().rev().max_by(|&a, &b| score(a).total_cmp(&score(b)))
    }

    /// The ids that the encoder would see for some words.
    pub fn ids(&self, words: &[&str], to: usize) -> Vec<u32> {
        self.lexicon.source(words, to).ids
    }

    /// The id that the decoder starts from, to write a language.
    pub fn first_id(&self, to: usize) -> u32 {
        tag(to)
    }

    /// The weights in the safetensors format. Its metadata has the shape, and in `subwords` a JSON list of
    /// what each id stands for, with bytes outside ASCII escaped.
    pub fn to_safetensors(&self) -> Result<Vec<u8>, Error> {
        let name =
            |id: u32| match (as_slot(id), self.languages().get(id.wrapping_sub(tag(0)) as usize)) {
                _ if id == END => "<end>".to_owned(),
                (Some(slot), _) => format!("<slot {slot}>"),
                (_, Some(language)) => format!("<to {language}>"),
                _ if self.lexicon.piece(id).is_empty() => format!("<unused {id}>"),
                _ => self.lexicon.piece(id).escape_ascii().to_string(),
            };
        let names = Vec::from_iter((0..self.subwords()[0] as u32).map(name));
        let metadata = [
            ("shape", serde_json::json!(self.shape())),
            ("outputs", self.lexicon.outputs.into()),
            ("subwords", names.into()),
        ];
        let own =
            self.layout.named.iter().map(|(name, size, place)| {
                (&**name, size.clone(), &self.parameters[place.clone()])
            });
        let tensors =
            own.chain([("positions", vec![POSITIONS, self.shape().width], &self.positions[..])]);
        let tensors = tensors.map(|(name, size, values)| {
            Ok((name, TensorView::new(Dtype::F32, size, bytemuck::cast_slice(values))?))
        });
        let metadata = metadata
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.to_string()))
            .collect();
        Ok(safetensors::serialize(tensors.collect::<Result<Vec<_>, Error>>()?, Some(metadata))?)
    }
}

impl Stored for Model {
    const KIND: Kind = Kind::new("network", 1);

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value(&self.layout.shape);
        self.lexicon.write(writer);
        writer.array(&self.parameters);
        writer.array(&self.positions);
        self.quantized.write(writer);
    }

    fn read(reader: &mut Reader) -> tolmach_store::Result<Self> {
        let (shape, lexicon): (Shape, Lexicon) = (reader.value()?, Stored::read(reader)?);
        let (languages, ids) = (lexicon.languages.len(), lexicon.subword_of.len());
        let is_sound = shape.check().is_ok()
            && (tag(languages) as usize..=ids).contains(&lexicon.outputs)
            && !lexicon.directions.is_empty()
            && lexicon.directions.iter().all(|own| own.from.max(own.to) < languages);
        let layout = is_sound
            .then(|| lexicon.layout(shape))
            .ok_or_else(|| reader.damaged("its sizes are impossible"))?;
        let (arrays, quantized) =
            ([reader.array()?, reader.array()?], Quantized::read(reader, &layout)?);
        if [arrays[0].len(), arrays[1].len()] != [layout.length, POSITIONS * shape.width] {
            return Err(reader.damaged("its weights do not fit its sizes"));
        }
        Ok(Model::of(lexicon, layout, arrays, quantized))
    }
}
