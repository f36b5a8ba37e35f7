use std::process::ExitCode;

use mimalloc::{MiMalloc, sys};
use zsetd::internal::Allocator;

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Within an arena, mimalloc takes fresh memory before what was freed at the arena's start, which
/// wasted a sixth of a million small keys' memory. It fills arenas in order, so they start small.
#[cfg(target_os = "linux")]
extern "C" fn start_with_small_arenas() {
    const KIB: std::ffi::c_long = 32 * 1024;
    mimalloc::option_set(sys::mi_option_arena_reserve, KIB);
}

// Rust allocates before `main`, and that reserves the first arena.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = start_with_small_arenas;

fn main() -> ExitCode {
    // Left alone, mimalloc returns memory only while a thread allocates, and makes that one wait.
    mimalloc::option_set(sys::mi_option_purge_delay, 10_000);
    zsetd::internal::main(Allocator { name: "mimalloc", release: mimalloc::collect })
}
