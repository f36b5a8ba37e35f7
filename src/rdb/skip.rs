//! Stepping over what zsetd can't hold.

use std::io::BufRead;

use super::error::{Cause, Result};
use super::format::tag;
use super::input::Input;

const STREAM_ID_SIZE: u64 = 16;
const TIME_SIZE: u64 = 8;

/// Returns the name of the value's type, unless that is unknown.
pub fn value(input: &mut Input<impl BufRead>, tag: u8) -> Result<Option<&'static str>> {
    let (kind, skipped) = match tag {
        tag::LIST | tag::LIST_OF_ZIPLISTS => ("list", input.each(string)),
        tag::LIST_ZIPLIST => ("list", string(input)),
        tag::LIST_OF_LISTPACKS => {
            ("list", input.each(|input| lengths(input, 1).and_then(|()| string(input))))
        }
        tag::STREAM_1 | tag::STREAM_2 | tag::STREAM_3 | tag::STREAM_4 | tag::STREAM_5 => {
            ("stream", stream(input, tag))
        }
        tag::MODULE => ("module value", module(input)),
        tag::ARRAY => ("array", array(input)),
        _ => return Ok(None),
    };
    skipped.map(|()| Some(kind))
}

pub fn string(input: &mut Input<impl BufRead>) -> Result {
    input.string().map(drop)
}

pub fn lengths(input: &mut Input<impl BufRead>, count: usize) -> Result {
    (0..count).try_for_each(|_| input.length().map(drop))
}

/// A module's id, and what it saved.
pub fn module(input: &mut Input<impl BufRead>) -> Result {
    lengths(input, 1)?;
    module_fields(input)
}

/// What modules have attached to the next key: for each, a four-byte class and what it saved.
pub fn key_metadata(input: &mut Input<impl BufRead>) -> Result {
    input.each(|input| input.skip(4).and_then(|()| module_fields(input)))
}

/// The name of the job, and its ranges of slots.
pub fn slot_import(input: &mut Input<impl BufRead>) -> Result {
    string(input)?;
    input.each(|input| lengths(input, 2))
}

fn module_fields(input: &mut Input<impl BufRead>) -> Result {
    loop {
        match input.length()? {
            0 => return Ok(()),
            1 | 2 => lengths(input, 1)?,
            3 => input.skip(4)?,
            4 => input.skip(8)?,
            5 => string(input)?,
            _ => return Err(Cause::Damaged("a module's field has an unknown form")),
        }
    }
}

fn array(input: &mut Input<impl BufRead>) -> Result {
    let len = input.length()?;
    let has_insertion_point = input.length()? != 0;
    lengths(input, has_insertion_point.into())?;
    (0..len).try_for_each(|_| {
        let _index = input.length()?;
        match input.length()? {
            0 | 3 => string(input),
            1 | 2 => input.skip(8),
            _ => Err(Cause::Damaged("an array's element has an unknown form")),
        }
    })
}

/// Each version has a higher tag, and only adds to the one before.
fn stream(input: &mut Input<impl BufRead>, tag: u8) -> Result {
    // Runs of entries, each under its first id.
    input.each(|input| string(input).and_then(|()| string(input)))?;
    // The length and the last id; later also the first id, the last deleted one and a total.
    lengths(input, if tag >= tag::STREAM_2 { 8 } else { 3 })?;
    input.each(|input| consumer_group(input, tag))?;
    if tag >= tag::STREAM_4 {
        // Two limits, each producer's recent messages with their ids, and two totals.
        lengths(input, 2)?;
        input.each(|input| {
            string(input)?;
            input.each(|input| string(input).and_then(|()| lengths(input, 2)))
        })?;
        lengths(input, 2)?;
    }
    Ok(())
}

fn consumer_group(input: &mut Input<impl BufRead>, tag: u8) -> Result {
    // The name and the last id delivered; later also how many entries were read.
    string(input)?;
    lengths(input, if tag >= tag::STREAM_2 { 3 } else { 2 })?;
    // Pending entries, with when and how often they were delivered.
    input.each(|input| input.skip(STREAM_ID_SIZE + TIME_SIZE).and_then(|()| lengths(input, 1)))?;
    // Consumers, with when they were seen, later also when active, and their pending entries.
    input.each(|input| {
        string(input)?;
        input.skip(if tag >= tag::STREAM_3 { 2 * TIME_SIZE } else { TIME_SIZE })?;
        input.each(|input| input.skip(STREAM_ID_SIZE))
    })?;
    if tag >= tag::STREAM_5 {
        // Entries that consumers gave back.
        input.each(|input| input.skip(STREAM_ID_SIZE))?;
    }
    Ok(())
}
