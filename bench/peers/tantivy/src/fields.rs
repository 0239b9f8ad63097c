//! Turns JSON records into tantivy's nearest equivalents of the mapped fields.

use std::{
    borrow::Cow,
    fmt,
    net::IpAddr,
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Context, Result, bail};
use serde::{
    Deserialize,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;
use tantivy::{
    DateTime, TantivyDocument,
    schema::*,
    time::{OffsetDateTime, format_description::well_known::Rfc3339},
};

/// A property of the mapping, as fields.go describes it.
#[derive(Deserialize)]
pub struct Spec {
    name: String,
    path: String,
    r#type: String,
    analyzer: String,
    index: bool,
    doc_values: bool,
    ignore_above: usize,
    children: Vec<Spec>,
    multi: Vec<Spec>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text { ignore_above: usize },
    Integer,
    Float,
    Boolean,
    Date,
    Ip,
    Point,
}

/// A JSON key: an object with children, or a value that goes into fields.
#[derive(Default)]
struct Node {
    name: String,
    children: Vec<Node>,
    fields: Vec<(Field, Kind)>,
}

impl Node {
    fn new(spec: &Spec, schema: &mut SchemaBuilder) -> Result<Node> {
        let mut node = Node { name: spec.name.clone(), ..Node::default() };
        if spec.r#type == "object" || spec.r#type == "nested" {
            node.children = spec.children.iter().map(|c| Node::new(c, schema)).collect::<Result<_>>()?;
        } else {
            node.fields = [spec].into_iter().chain(&spec.multi).map(|s| add_field(s, schema)).collect::<Result<_>>()?;
        }
        Ok(node)
    }

    fn child(&self, key: &str) -> Option<&Node> {
        self.children.iter().find(|c| c.name == key).or_else(|| {
            let (first, rest) = key.split_once('.')?;
            self.child(first)?.child(rest)
        })
    }
}

fn keyword() -> TextOptions {
    TextOptions::default().set_indexing_options(TextFieldIndexing::default().set_tokenizer("raw").set_fieldnorms(false))
}

fn add_field(spec: &Spec, schema: &mut SchemaBuilder) -> Result<(Field, Kind)> {
    let (path, text) = (spec.path.as_str(), Kind::Text { ignore_above: spec.ignore_above });
    let number = NumericOptions::default().set_indexed().set_fast();
    Ok(match spec.r#type.as_str() {
        "text" => {
            let tokenizer = match spec.analyzer.as_str() {
                "english" => "en_stem",
                "whitespace" => "whitespace",
                "keyword" => "raw",
                _ => "default",
            };
            let indexing = TextFieldIndexing::default()
                .set_tokenizer(tokenizer)
                .set_index_option(IndexRecordOption::WithFreqsAndPositions);
            (schema.add_text_field(path, TextOptions::default().set_indexing_options(indexing)), text)
        }
        "keyword" => {
            let options = if spec.index { keyword() } else { TextOptions::default() };
            (schema.add_text_field(path, if spec.doc_values { options | FAST } else { options }), text)
        }
        "long" | "integer" | "short" | "byte" => (schema.add_i64_field(path, number), Kind::Integer),
        "double" | "float" => (schema.add_f64_field(path, number), Kind::Float),
        "boolean" => (schema.add_bool_field(path, number), Kind::Boolean),
        "date" => {
            let options = DateOptions::default().set_indexed().set_fast();
            (schema.add_date_field(path, options.set_precision(DateTimePrecision::Milliseconds)), Kind::Date)
        }
        "ip" => (schema.add_ip_addr_field(path, IpAddrOptions::default().set_indexed().set_fast()), Kind::Ip),
        "geo_point" => (schema.add_u64_field(path, FAST), Kind::Point),
        other => bail!("{path}: the type {other} is not supported"),
    })
}

pub struct Mapping {
    root: Node,
    id: Field,
    source: Field,
    /// _seq_no, _primary_term and _version.
    numbers: [Field; 3],
    next_seq_no: AtomicU64,
}

impl Mapping {
    pub fn new(specs: &[Spec]) -> Result<(Schema, Mapping)> {
        let mut schema = Schema::builder();
        let children = specs.iter().map(|s| Node::new(s, &mut schema)).collect::<Result<_>>()?;
        let mapping = Mapping {
            root: Node { children, ..Node::default() },
            id: schema.add_text_field("_id", keyword().set_stored()),
            source: schema.add_bytes_field("_source", STORED),
            numbers: ["_seq_no", "_primary_term", "_version"].map(|name| schema.add_u64_field(name, FAST)),
            next_seq_no: AtomicU64::new(0),
        };
        Ok((schema.build(), mapping))
    }

    /// `source` is a buffer for the record without its `_id`.
    pub fn document(&self, line: &str, source: &mut Vec<u8>) -> Result<TantivyDocument> {
        let (mut doc, mut id) = (TantivyDocument::with_capacity(3 * line.len()), None);
        Filler { node: &self.root, doc: &mut doc, id: &mut id }
            .deserialize(&mut serde_json::Deserializer::from_str(line))?;
        let id = id.context("a record has no _id")?.get();
        doc.add_text(self.id, serde_json::from_str::<Text>(id)?.0);

        let at = id.as_ptr() as usize - line.as_ptr() as usize;
        let before = &line[..line[..at].rfind("\"_id\"").context("the key _id is escaped")?];
        let after = line[at + id.len()..].trim_start();
        let (before, after) = match after.strip_prefix(',') {
            Some(after) => (before, after),
            None => (before.trim_end().trim_end_matches(','), after),
        };
        source.clear();
        source.extend_from_slice(before.as_bytes());
        source.extend_from_slice(after.as_bytes());
        doc.add_bytes(self.source, source);

        let seq_no = self.next_seq_no.fetch_add(1, Ordering::Relaxed);
        for (field, value) in self.numbers.into_iter().zip([seq_no, 1, 1]) {
            doc.add_u64(field, value);
        }
        Ok(doc)
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Point {
    lat: f64,
    lon: f64,
}

/// Adds one JSON value to a document, without building a tree first.
struct Filler<'a, 'de> {
    node: &'a Node,
    doc: &'a mut TantivyDocument,
    id: &'a mut Option<&'de RawValue>,
}

impl Filler<'_, '_> {
    fn add_text(self, text: &str) -> Result<()> {
        for &(field, kind) in &self.node.fields {
            match kind {
                Kind::Text { ignore_above } if text.len() > ignore_above && text.chars().count() > ignore_above => {}
                Kind::Text { .. } => self.doc.add_text(field, text),
                Kind::Integer => self.doc.add_i64(field, text.parse::<f64>()? as i64),
                Kind::Float => self.doc.add_f64(field, text.parse()?),
                Kind::Boolean => self.doc.add_bool(field, text.parse()?),
                Kind::Date => {
                    let date = OffsetDateTime::parse(text, &Rfc3339).or_else(|_| {
                        let ending = if text.contains('T') { "Z" } else { "T00:00:00Z" };
                        OffsetDateTime::parse(&format!("{text}{ending}"), &Rfc3339)
                    })?;
                    self.doc.add_date(field, DateTime::from_utc(date));
                }
                Kind::Ip => match text.parse()? {
                    IpAddr::V4(ip) => self.doc.add_ip_addr(field, ip.to_ipv6_mapped()),
                    IpAddr::V6(ip) => self.doc.add_ip_addr(field, ip),
                },
                Kind::Point => {
                    let (lat, lon) = text.split_once(',').context("a point is not \"lat,lon\"")?;
                    self.doc.add_u64(field, pack(Point { lat: lat.trim().parse()?, lon: lon.trim().parse()? }));
                }
            }
        }
        Ok(())
    }

    fn add_number<E: de::Error>(self, integer: i64, float: f64) -> Result<(), E> {
        match self.node.fields[..] {
            [(field, Kind::Integer)] => self.doc.add_i64(field, integer),
            [(field, Kind::Float)] => self.doc.add_f64(field, float),
            [(field, Kind::Date)] => self.doc.add_date(field, DateTime::from_timestamp_millis(integer)),
            _ => return self.add_text(&float.to_string()).map_err(E::custom),
        }
        Ok(())
    }
}

/// Packs a point into 32 bits a coordinate, Lucene's precision.
fn pack(point: Point) -> u64 {
    let bits = |share: f64| (share * 2f64.powi(31)).floor() as i32 as u32 as u64;
    bits(point.lat / 90.0) << 32 | bits(point.lon / 180.0)
}

impl<'de> DeserializeSeed<'de> for Filler<'_, 'de> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Filler<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a value for {}", self.node.name)
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.visit_str(if value { "true" } else { "false" })
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.add_number(value, value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.add_number(value as i64, value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.add_number(value as i64, value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.add_text(value).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Filler { node: self.node, doc: self.doc, id: self.id })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        if let [(field, Kind::Point)] = self.node.fields[..] {
            self.doc.add_u64(field, pack(Point::deserialize(de::value::MapAccessDeserializer::new(object))?));
            return Ok(());
        }
        while let Some(Text(key)) = object.next_key()? {
            match self.node.child(&key) {
                Some(node) => object.next_value_seed(Filler { node, doc: self.doc, id: self.id })?,
                None if key == "_id" && self.node.name.is_empty() => *self.id = Some(object.next_value()?),
                None => _ = object.next_value::<de::IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
