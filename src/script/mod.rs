//! Lua scripts: their cache, their sandbox, and runs that pause for commands and for other clients.
//!
//! This layer knows RESP, but nothing of commands, keys or clients.

mod budget;
mod from_resp;
mod library;
mod lua;
mod native;
mod run;
mod shebang;
mod to_resp;
mod vm;

use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

use foldhash::HashMap;
use sha1::{Digest as _, Sha1};

pub use run::{Resume, Run, Step};
pub use shebang::ScriptFlags;

use vm::Vm;

/// A SHA-1 in lower-case hex.
pub type Digest = [u8; 40];

/// How many scripts stay cached of those that came through EVAL alone.
const EVAL_CACHE_LEN: usize = 500;

/// A compiled script. It still runs after it has left the cache.
#[derive(Clone)]
pub struct Script {
    /// `None` without a shebang.
    pub flags: Option<ScriptFlags>,
    code: Rc<Code>,
}

struct Code {
    vm: Rc<Vm>,
    /// The function's place in Lua's registry.
    reference: c_int,
    digest: Digest,
    last_used: Cell<u64>,
}

impl Drop for Code {
    fn drop(&mut self) {
        self.vm.lua().release(self.reference);
    }
}

/// The Lua state, made on first use, and the cache.
#[derive(Default)]
pub struct Scripts {
    vm: Option<Rc<Vm>>,
    cache: HashMap<Digest, Script>,
    evictable: Vec<Rc<Code>>,
    uses: Cell<u64>,
}

impl Scripts {
    /// Compiles and caches until the next flush. An error is the whole text of the reply.
    pub fn load(&mut self, source: &[u8], memory_limit: usize) -> Result<Digest, String> {
        let digest = digest_of(source);
        if self.cache.contains_key(&digest) {
            self.evictable.retain(|code| code.digest != digest);
        } else {
            self.compile(source, digest, memory_limit)?;
        }
        Ok(digest)
    }

    /// Like [`Self::load`], but the script stays only while it is among the most recently used.
    pub fn load_for_eval(&mut self, source: &[u8], memory_limit: usize) -> Result<Script, String> {
        let digest = digest_of(source);
        if let Some(script) = self.cache.get(&digest) {
            return Ok(self.touch(script));
        }
        let script = self.compile(source, digest, memory_limit)?;
        self.evictable.push(Rc::clone(&script.code));
        if self.evictable.len() > EVAL_CACHE_LEN {
            let oldest = (0..EVAL_CACHE_LEN).min_by_key(|&at| self.evictable[at].last_used.get());
            self.cache.remove(&self.evictable.swap_remove(oldest.unwrap_or(0)).digest);
        }
        Ok(script)
    }

    /// Looks up a digest in any letter case.
    pub fn find(&self, digest: &[u8]) -> Option<Script> {
        let mut digest = Digest::try_from(digest).ok()?;
        digest.make_ascii_lowercase();
        self.cache.get(&digest).map(|script| self.touch(script))
    }

    pub fn flush(&mut self) {
        *self = Self::default();
    }

    pub fn len(&self) -> usize {
        self.cache.len()
    }

    pub fn used_memory(&self) -> usize {
        self.vm.as_ref().map_or(0, |vm| vm.lua().host().used_memory())
    }

    fn touch(&self, script: &Script) -> Script {
        self.uses.update(|uses| uses + 1);
        script.code.last_used.set(self.uses.get());
        script.clone()
    }

    fn compile(&mut self, source: &[u8], digest: Digest, limit: usize) -> Result<Script, String> {
        let (flags, body) = shebang::split(source)?;
        let vm = Rc::clone(self.vm.get_or_insert_with(|| Rc::new(Vm::new())));
        let reference = vm
            .compile(body, limit)
            .map_err(|cause| format!("ERR Error compiling script (new function): {cause}"))?;
        let code = Rc::new(Code { vm, reference, digest, last_used: Cell::new(0) });
        let script = Script { flags, code };
        self.cache.insert(digest, self.touch(&script));
        Ok(script)
    }
}

fn digest_of(bytes: &[u8]) -> Digest {
    let mut digest = [0; 40];
    hex::encode_to_slice(Sha1::digest(bytes), &mut digest).expect("a SHA-1 has 20 bytes");
    digest
}

#[cfg(test)]
mod tests;
