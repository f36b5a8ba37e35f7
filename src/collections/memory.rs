//! What the collections assume about allocators and caches.

use std::mem::MaybeUninit;

use triomphe::{Arc, HeaderSlice, UniqueArc};

/// Rounds up to a size that allocators hand out anyway: four sizes for each power of two.
/// Asking for exactly that turns the allocator's padding into room to grow.
pub fn allocation_size(bytes: usize) -> usize {
    let step = (bytes.next_power_of_two() / 8).clamp(16, 16 * 1024);
    bytes.next_multiple_of(step)
}

/// A header and this many zeros, in one allocation.
#[inline]
pub fn zeroed<H>(header: H, len: usize) -> Arc<HeaderSlice<H, [u8]>> {
    let mut fresh = UniqueArc::from_header_and_uninit_slice(header, len);
    fresh.slice.fill(MaybeUninit::new(0));
    // SAFETY: every byte was just written. From an iterator, that takes five instructions a byte.
    unsafe { fresh.assume_init_slice_with_header() }.shareable()
}

/// The items, after copying them if a clone shares them.
#[inline]
pub fn unshared<T: Clone>(items: &mut Arc<[T]>) -> &mut [T] {
    #[cold]
    fn copy<T: Clone>(items: &mut Arc<[T]>) {
        *items = items.iter().cloned().collect();
    }
    if !items.is_unique() {
        copy(items);
    }
    Arc::get_mut(items).expect("just made unique")
}

/// Asks the processor to start loading the cache line at `address`, which need not be valid.
#[inline]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    // Paid for by the `score` and `increment` benchmarks on a million members.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes nothing that the program can see.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Starts loading every cache line that `items` lie in.
#[inline]
pub fn prefetch_all<T: ?Sized>(items: &T) {
    let start = std::ptr::from_ref(items).cast::<u8>();
    prefetch_bytes(start, size_of_val(items));
}

#[inline(always)]
pub fn prefetch_bytes(start: *const u8, len: usize) {
    const LINE: usize = 64;
    let mut offset = 0;
    while offset + LINE < len {
        prefetch(start.wrapping_add(offset));
        prefetch(start.wrapping_add(offset + LINE));
        offset += 2 * LINE;
    }
    prefetch(start.wrapping_add(offset.min(len)));
    prefetch(start.wrapping_add(len).wrapping_sub(1));
}
