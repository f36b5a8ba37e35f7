//! Where a database's records lie: on one shelf of pages for each size, with no gaps. So a record
//! needs no allocation of its own, and memory follows the keys down as well as up.

use super::Millis;
use super::page::{MAX_CELLS, Page, WHOLE};
use super::record::{MAX_CELL_SIZE, Record, Whole};

/// A page that has a deadline is told from one that has none, however late that is.
const LATEST: Millis = Millis::MAX - 1;

/// Where a record lies. The removal of another may move it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address(u32);

impl Address {
    fn new(page: usize, at: usize) -> Self {
        Self((page * MAX_CELLS + at).try_into().expect("a database has under a billion keys"))
    }

    #[inline(always)]
    fn split(self) -> (usize, usize) {
        (self.0 as usize / MAX_CELLS, self.0 as usize % MAX_CELLS)
    }
}

/// What a removal has done.
pub struct Removal {
    /// Unless it was packed.
    pub whole: Option<Whole>,
    /// Where the record was that now lies in its place.
    pub moved_from: Option<Address>,
}

#[derive(Clone, Default)]
pub struct Shelves {
    pages: Vec<Page>,
    /// For each page, a time that no deadline in it is earlier than. That finds expired keys
    /// without a timer for each, and makes renewing a deadline free.
    earliest: Vec<Millis>,
    /// The pages for each size. All but the last are full.
    shelves: Vec<Vec<u32>>,
    vacant: Vec<u32>,
}

/// What a page's `earliest` must not exceed for the record's sake.
#[inline]
fn earliest_of(record: Record) -> Millis {
    let latest = if record.deadline().is_some() { LATEST } else { Millis::MAX };
    record.next_chore().min(latest)
}

impl Shelves {
    #[inline(always)]
    pub fn get(&self, address: Address) -> Record<'_> {
        let (page, at) = address.split();
        self.pages[page].get(at)
    }

    #[inline]
    pub fn prefetch(&self, address: Address) {
        let (page, at) = address.split();
        self.pages[page].prefetch(at);
    }

    /// An earlier deadline must be followed by [`Self::heed_deadline`].
    #[inline(always)]
    pub fn whole_mut(&mut self, address: Address) -> Option<&mut Whole> {
        let (page, at) = address.split();
        self.pages[page].whole_mut(at)
    }

    #[inline]
    pub fn heed_deadline(&mut self, address: Address) {
        let (deadline, (page, _)) = (earliest_of(self.get(address)), address.split());
        self.earliest[page] = self.earliest[page].min(deadline);
    }

    pub fn add_whole(&mut self, whole: Whole) -> Address {
        let (page, at) = self.end_of(WHOLE);
        self.pages[page].put_whole(at, whole);
        self.heed_deadline(Address::new(page, at));
        Address::new(page, at)
    }

    pub fn add_packed(&mut self, cell: &[u8]) -> Address {
        let (page, at) = self.end_of(cell.len() as u8);
        self.overwrite(Address::new(page, at), cell);
        Address::new(page, at)
    }

    /// Returns false, with nothing changed, unless what lies there has the same size.
    #[inline]
    pub fn overwrite(&mut self, address: Address, cell: &[u8]) -> bool {
        let (page, at) = address.split();
        let fits = usize::from(self.pages[page].size()) == cell.len();
        if fits {
            self.pages[page].put_packed(at, cell);
            self.heed_deadline(address);
        }
        fits
    }

    /// The first free place on a shelf.
    fn end_of(&mut self, size: u8) -> (usize, usize) {
        self.shelves.resize(self.shelves.len().max(usize::from(size) + 1), Vec::new());
        let shelf = &mut self.shelves[usize::from(size)];
        if let Some(last) = shelf.last().map(|&last| last as usize)
            && !self.pages[last].is_full()
        {
            return (last, self.pages[last].len());
        }
        let page = self.vacant.pop().map_or(self.pages.len(), |page| page as usize);
        match self.pages.get_mut(page) {
            Some(vacant) => *vacant = Page::new(size),
            None => self.pages.push(Page::new(size)),
        }
        self.earliest.resize(self.pages.len(), Millis::MAX);
        shelf.push(page as u32);
        (page, 0)
    }

    /// The last record of the shelf fills the gap.
    pub fn remove(&mut self, address: Address) -> Removal {
        let (page, at) = address.split();
        let size = self.pages[page].size();
        let shelf = &mut self.shelves[usize::from(size)];
        let last_page = *shelf.last().expect("the record is on it") as usize;
        let last = Address::new(last_page, self.pages[last_page].len() - 1);
        if self.pages[last_page].len() == 1 {
            self.vacant.extend(shelf.pop());
        }
        let moved_from = Some(last).filter(|&last| last != address);
        if let Some(Record::Packed(cell)) = moved_from.map(|last| self.get(last)) {
            let copy = &mut [0; MAX_CELL_SIZE][..cell.len()];
            copy.copy_from_slice(cell);
            self.pages[page].put_packed(at, copy);
        }
        let mut whole = self.pages[last_page].pop();
        if moved_from.is_some() {
            whole = whole.and_then(|moved| self.pages[page].put_whole(at, moved));
            self.heed_deadline(address);
        }
        if self.pages[last_page].len() == 0 {
            (self.pages[last_page], self.earliest[last_page]) = (Page::new(size), Millis::MAX);
        }
        Removal { whole, moved_from }
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.pages.iter().flat_map(Page::records)
    }

    /// Lets go of each page as it is reached.
    pub fn into_wholes(self) -> impl Iterator<Item = Whole> {
        let wholes = |page: Page| page.records().map(Record::to_whole).collect::<Vec<_>>();
        self.pages.into_iter().flat_map(wholes)
    }

    /// A record with a deadline, from about this far through the pages. There must be one.
    pub fn expiring_near(&mut self, fraction: u32) -> Record<'_> {
        let scaled = u64::from(fraction) * self.pages.len() as u64;
        let (first, within) = ((scaled >> 32) as usize, scaled & u64::from(u32::MAX));
        for page in (first..self.pages.len()).chain(0..first) {
            if self.earliest[page] == Millis::MAX {
                continue;
            }
            let cells = &self.pages[page];
            let start = ((within * cells.len() as u64) >> 32) as usize;
            let mut places = (start..cells.len()).chain(0..start);
            match places.find(|&at| cells.get(at).deadline().is_some()) {
                Some(at) => return self.pages[page].get(at),
                // A page that has lost all its deadlines must not be searched again and again.
                None => {
                    self.earliest[page] =
                        cells.records().map(earliest_of).fold(Millis::MAX, Ord::min)
                }
            }
        }
        unreachable!("a page with a deadline says so")
    }

    /// Shows `visit` the records with something expired in the pages from `hand` on, until it has
    /// spent `effort`. The caller must remove those that have expired as a whole.
    pub fn visit_due(
        &mut self,
        now: Millis,
        hand: &mut usize,
        effort: &mut usize,
        mut visit: impl FnMut(Record),
    ) {
        /// Segments of the index all shrink at about the same time, which makes it this dear.
        const EFFORT_TO_REMOVE: usize = 100;
        let first = (*hand).min(self.pages.len());
        for page in (first..self.pages.len()).chain(0..first) {
            if *effort == 0 {
                *hand = page;
                return;
            }
            if self.earliest[page] >= now {
                continue;
            }
            self.earliest[page] = Millis::MAX;
            for record in self.pages[page].records() {
                let is_due = record.next_chore() < now;
                is_due.then(|| visit(record));
                *effort = effort.saturating_sub(if is_due { EFFORT_TO_REMOVE } else { 1 });
                if !record.has_expired(now) {
                    self.earliest[page] = self.earliest[page].min(earliest_of(record));
                }
            }
        }
    }
}
