//! tantivy as a peer. Without arguments, it reads one request of the build suite from standard input,
//! and prints the result.

mod fields;
mod search;

use std::{env, fs::File, io, path::PathBuf, thread};

use anyhow::{Result, ensure};
use serde::Deserialize;
use tantivy::{Index, IndexWriter, merge_policy::NoMergePolicy};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Large enough that a thread flushes only at the end.
const MEMORY_PER_THREAD: usize = 1500 << 20;

#[derive(Deserialize)]
struct Request {
    input: PathBuf,
    dir: PathBuf,
    /// The offsets at which the parsing threads start, and the file's size.
    cuts: Vec<usize>,
    /// Indexing threads; each makes a segment.
    threads: usize,
    fields: Vec<fields::Spec>,
}

fn main() -> Result<()> {
    match &env::args().collect::<Vec<_>>()[1..] {
        [verb, dir, parts @ ..] if verb == "index" => search::index(dir, parts),
        [verb, dir, queries] if verb == "serve" => search::serve(dir, queries),
        _ => build(),
    }
}

fn build() -> Result<()> {
    let request: Request = serde_json::from_reader(io::stdin())?;
    let (schema, mapping) = fields::Mapping::new(&request.fields)?;
    let index = Index::create_in_dir(&request.dir, schema)?;
    let mut writer: IndexWriter =
        index.writer_with_num_threads(request.threads, request.threads * MEMORY_PER_THREAD)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));

    // SAFETY: nothing changes the corpus while a benchmark runs.
    let corpus = unsafe { memmap2::Mmap::map(&File::open(&request.input)?)? };
    thread::scope(|scope| {
        let parsers: Vec<_> = (request.cuts.windows(2))
            .map(|cut| scope.spawn(|| add_lines(&corpus[cut[0]..cut[1]], &mapping, &writer)))
            .collect();
        parsers.into_iter().try_for_each(|parser| parser.join().expect("a parser panicked"))
    })?;
    writer.commit()?;
    let segments = index.searchable_segment_ids()?;
    if segments.len() > 1 {
        writer.merge(&segments).wait()?;
    }
    writer.wait_merging_threads()?;

    let segments = index.searchable_segment_metas()?;
    ensure!(segments.len() == 1, "the index has {} segments", segments.len());
    println!("{}", serde_json::json!({"documents": segments[0].num_docs()}));
    Ok(())
}

fn add_lines(text: &[u8], mapping: &fields::Mapping, writer: &IndexWriter) -> Result<()> {
    let (mut start, mut source) = (0, Vec::new());
    for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
        let line = str::from_utf8(text[start..end].trim_ascii())?;
        start = end + 1;
        if !line.is_empty() {
            writer.add_document(mapping.document(line, &mut source)?)?;
        }
    }
    Ok(())
}
