pub mod collections;
pub mod command;
mod glob;
mod integer;
pub mod keyspace;
pub mod resp;
