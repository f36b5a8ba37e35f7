//! Set algebra on exact scores that doubles might round.

use super::algebra::{self, Aggregate, Input, Operation};
use super::{
    Builder, Entry, Exact, Inexact, MAX_FIELDS, Member, Score, ScoreKind, Set, SortedSet, Ties,
    Unfit,
};

/// The totals so far of the result's members. Only a whole total need fit in 64 bits.
struct Tallies {
    kind: ScoreKind,
    aggregate: Aggregate,
    fields: Vec<i128>,
    has_score: Vec<bool>,
}

impl Tallies {
    fn add(&mut self, member: usize, score: Score, weight: i64) -> Result<(), Inexact> {
        let exact = match self.aggregate {
            _ if weight == 0 => Exact::from(0),
            Aggregate::Count => Exact::from(1),
            _ => Exact::of(score)?,
        };
        let (len, mut term) = (self.kind.fields(), [0; MAX_FIELDS]);
        for (term, &field) in term.iter_mut().zip(exact.fields()) {
            *term = i128::from(field) * i128::from(weight);
        }
        let (total, term) = (&mut self.fields[member * len..][..len], &term[..len]);
        let order = |fields| in_rank_order(self.kind, fields);
        let replaces = match self.aggregate {
            _ if !std::mem::replace(&mut self.has_score[member], true) => true,
            Aggregate::Min => order(term) < order(total),
            Aggregate::Max => order(term) > order(total),
            Aggregate::Sum | Aggregate::Count => {
                return total.iter_mut().zip(term).try_for_each(|(total, &term)| {
                    total.checked_add(term).map(|sum| *total = sum).ok_or(Inexact::Overflow)
                });
            }
        };
        if replaces {
            total.copy_from_slice(term);
        }
        Ok(())
    }

    fn total(&self, member: usize) -> Result<Exact, Inexact> {
        let fields = &self.fields[member * self.kind.fields()..][..self.kind.fields()];
        Exact::new(self.kind, fields.iter().map(|&it| it.try_into().map_err(|_| Inexact::Overflow)))
    }
}

fn in_rank_order(kind: ScoreKind, fields: &[i128]) -> [i128; MAX_FIELDS] {
    std::array::from_fn(|at| {
        fields.get(at).map_or(0, |&it| if kind.is_inverted(at) { !it } else { it })
    })
}

/// The result, with ties in byte order. `kind` extends those of the inputs whose scores count.
pub fn combine(
    operation: Operation,
    inputs: &[(&SortedSet, i64)],
    aggregate: Aggregate,
    kind: ScoreKind,
) -> Result<SortedSet, Unfit> {
    let unfit = |member: Member, cause| Unfit { member: member.to_vec(), cause };
    let unweighted = inputs.iter().map(|&(set, _)| Input { set, weight: 0.0 }).collect();
    let result = algebra::combine(operation, unweighted, Aggregate::Sum);
    let (fields, has_score) = (vec![0; result.len() * kind.fields()], vec![false; result.len()]);
    let mut tallies = Tallies { kind, aggregate, fields, has_score };
    if operation == Operation::Union {
        let places = Set::from_distinct(result.iter().map(|&(probe, _)| probe));
        for &(set, weight) in inputs {
            for Entry { score, member } in set.iter() {
                let (place, _) = places.members().rank(&member.into()).expect("a union has all");
                tallies.add(place, score, weight).map_err(|cause| unfit(member, cause))?;
            }
        }
    } else {
        for &(set, weight) in &inputs[..operation.scoring_inputs(inputs.len())] {
            for (place, (probe, _)) in result.iter().enumerate() {
                let score = set.score(probe).expect("each of these inputs has it");
                tallies.add(place, score, weight).map_err(|cause| unfit(probe.member(), cause))?;
            }
        }
    }
    let mut builder = Builder::new(Ties::ByMember);
    for (place, (probe, _)) in result.iter().enumerate() {
        let total = tallies.total(place).map_err(|cause| unfit(probe.member(), cause))?;
        builder.push(Entry { score: total.encode().score(), member: probe.member() });
    }
    Ok(builder.finish().expect("a result's members are distinct"))
}
