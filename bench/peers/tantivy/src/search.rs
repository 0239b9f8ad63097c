//! tantivy as a peer of the search suite. library.go describes the protocol.

use std::fmt::Write;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufRead, BufReader};
use std::time::Instant;

use anyhow::Result;
use tantivy::collector::{Count, TopDocs};
use tantivy::query::{BooleanQuery, Occur, PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use tantivy::{DocAddress, Index, IndexWriter, Searcher, Term, doc, merge_policy::NoMergePolicy};

/// Makes one segment of each file of tokens.
pub fn index(dir: &str, parts: &[String]) -> Result<()> {
    let mut schema = Schema::builder();
    let indexing =
        TextFieldIndexing::default().set_tokenizer("spaces").set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let text = schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    let deleted = schema.add_bool_field("deleted", INDEXED);
    let index = Index::create_in_dir(dir, schema.build())?;
    index.tokenizers().register("spaces", Spaces::default());
    let mut writer: IndexWriter = index.writer_with_num_threads(1, crate::MEMORY_PER_THREAD)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));
    for part in parts {
        let earlier = index.searchable_segment_ids()?;
        for line in BufReader::new(File::open(part)?).lines() {
            let line = line?;
            writer.add_document(doc!(text => &line[1..], deleted => line.starts_with('-')))?;
        }
        writer.commit()?;
        let mut new = index.searchable_segment_ids()?;
        new.retain(|segment| !earlier.contains(segment));
        if new.len() > 1 {
            writer.merge(&new).wait()?;
        }
    }
    writer.delete_term(Term::from_field_bool(deleted, true));
    writer.commit()?;
    Ok(writer.wait_merging_threads()?)
}

/// Splits at each space. An empty token only takes up a position.
#[derive(Clone, Default)]
struct Spaces(Token);

struct Tokens<'a>(std::iter::Enumerate<std::str::Split<'a, char>>, &'a mut Token);

impl Tokenizer for Spaces {
    type TokenStream<'a> = Tokens<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Tokens<'a> {
        Tokens(text.split(' ').enumerate(), &mut self.0)
    }
}

impl TokenStream for Tokens<'_> {
    fn advance(&mut self) -> bool {
        let Some((position, text)) = self.0.find(|(_, text)| !text.is_empty()) else { return false };
        self.1.position = position;
        text.clone_into(&mut self.1.text);
        true
    }

    fn token(&self) -> &Token {
        self.1
    }

    fn token_mut(&mut self) -> &mut Token {
        self.1
    }
}

/// Answers each line of standard input.
pub fn serve(dir: &str, query_file: &str) -> Result<()> {
    let index = Index::open_in_dir(dir)?;
    let (field, searcher) = (index.schema().get_field("text")?, index.reader()?.searcher());
    let queries: Vec<_> = fs::read_to_string(query_file)?.lines().map(|line| query(field, line)).collect();
    for line in io::stdin().lines() {
        println!("{}", reply(&searcher, &queries, &line?.split(' ').collect::<Vec<_>>())?);
    }
    Ok(())
}

fn query(field: Field, line: &str) -> Box<dyn Query> {
    let occur = |text: &str| match &text[..1] {
        "+" => Occur::Must,
        "-" => Occur::MustNot,
        _ => Occur::Should,
    };
    let mut clauses: Vec<_> = line.split('\t').map(|text| (occur(text), clause(field, &text[1..]))).collect();
    if clauses.len() == 1 && clauses[0].0 != Occur::MustNot {
        return clauses.remove(0).1;
    }
    Box::new(BooleanQuery::new(clauses))
}

fn clause(field: Field, text: &str) -> Box<dyn Query> {
    if !text.contains(' ') {
        return Box::new(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::WithFreqs));
    }
    let tokens = text.split(' ').enumerate().filter(|(_, token)| !token.is_empty());
    Box::new(PhraseQuery::new_with_offset(tokens.map(|(i, token)| (i, Term::from_field_text(field, token))).collect()))
}

fn reply(searcher: &Searcher, queries: &[Box<dyn Query>], words: &[&str]) -> Result<String> {
    let (top, together, apart) = (words[1].parse()?, words[2] == "together", words[2] == "apart");
    if words[0] == "answer" {
        let (count, hits) = run(searcher, &*queries[words[3].parse::<usize>()?], top, together, apart)?;
        let mut text = count.to_string();
        for (score, address) in hits {
            write!(text, " {} {score}", address.doc_id)?;
        }
        return Ok(text);
    }
    let rounds: Vec<Vec<usize>> =
        words[4..].iter().map(|round| round.split(',').map(str::parse).collect()).collect::<Result<_, _>>()?;
    let (least, start, mut done) = (words[3].parse()?, Instant::now(), 0);
    for round in rounds.iter().cycle() {
        for &query in round {
            black_box(run(searcher, &*queries[query], top, together, apart)?);
        }
        done += round.len() as u128;
        if start.elapsed().as_nanos() >= least {
            break;
        }
    }
    Ok((start.elapsed().as_nanos() / done).to_string())
}

type Answer = (usize, Vec<(f32, DocAddress)>);

fn run(searcher: &Searcher, query: &dyn Query, top: usize, together: bool, apart: bool) -> Result<Answer> {
    let count = if apart { query.count(searcher)? } else { 0 };
    if top == 0 {
        return Ok((count, Vec::new()));
    }
    let best = TopDocs::with_limit(top).order_by_score();
    Ok(if together { searcher.search(query, &(Count, best))? } else { (count, searcher.search(query, &best)?) })
}
