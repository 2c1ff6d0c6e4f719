//! Whatever TCP and the capture do to a dialogue, the same faults are found and no others.

use fastrand::Rng;
use itertools::Itertools;
use pcap_parser::Linktype;
use specline_audit::AuditFindingKind;

use crate::dialogue::*;
use crate::network::*;

/// A dialogue of GETs, and the indexes of the replies that return a forbidden value.
pub(crate) fn reads(rng: &mut Rng) -> (Vec<Said>, Vec<usize>) {
    let (mut dialogue, mut faults) = (greeting(), vec![]);
    for batch in 0..6 {
        let ids = (0..rng.u8(1..4)).map(|id| 10 * batch + id).collect_vec();
        dialogue.extend(ids.iter().map(|&id| apdu_in_pieces(MANAGER, &get(id), rng.usize(20..120))));
        for id in ids {
            let is_faulty = rng.bool();
            faults.extend(is_faulty.then_some(dialogue.len()));
            dialogue.push(apdu_in_pieces(AGENT, &got(id, if is_faulty { 3 } else { 7 }), rng.usize(20..120)));
        }
    }
    ([dialogue, release()].concat(), faults)
}

/// Cuts a dialogue into segments of random sizes, with sequence numbers that wrap.
pub(crate) fn segmented(dialogue: &[Said], port: u16, rng: &mut Rng) -> Vec<Packet> {
    let (starts, most) = ([(); 2].map(|()| u32::MAX - rng.u32(..600)), rng.usize(2..200));
    connection(dialogue, ends(port), starts, || Some(rng.usize(1..most)))
}

fn frames_found(packets: &[Packet]) -> Vec<u64> {
    let (findings, summary) = audited(&pcap(packets));
    assert!(findings.iter().all(|finding| finding.kind == AuditFindingKind::Value), "{findings:?}");
    assert_eq!((summary.gaps, summary.unsettled_requests, summary.unpaired_replies), (0, 0, 0));
    findings.iter().map(|finding| finding.frame).collect()
}

#[test]
fn segments_may_be_cut_reordered_and_repeated() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let (dialogue, faults) = reads(rng);
        let mut packets = segmented(&dialogue, 40000, rng);
        for near in packets[2..].chunks_mut(rng.usize(1..4)) {
            rng.shuffle(near);
        }
        let expected = |packets: &[Packet]| faults.iter().map(|&index| frame_of(packets, index)).collect_vec();
        for _ in 0..20 {
            let original = rng.usize(2..packets.len());
            let copy = Packet { holds: vec![], ..packets[original].clone() };
            packets.insert((original + rng.usize(1..3)).min(packets.len()), copy);
        }
        assert_eq!(frames_found(&packets), expected(&packets), "seed {seed}");
    }
}

#[test]
fn a_retransmission_may_overlap_and_come_long_after() {
    for seed in 0..50 {
        let rng = &mut Rng::with_seed(seed);
        let (dialogue, faults) = reads(rng);
        let mut packets = segmented(&dialogue, 40000, rng);
        for index in (3..packets.len() - 2).rev() {
            let [before, packet] = packets.get_disjoint_mut([index - 1, index]).unwrap();
            if before.from == packet.from && rng.bool() {
                let again = &before.payload[rng.usize(..before.payload.len())..];
                packet.sequence = packet.sequence.wrapping_sub(again.len() as u32);
                packet.payload.splice(..0, again.iter().copied());
            }
        }
        // The first of each side's consecutive segments is lost, and sent again after the rest.
        for turn in packets[2..].chunk_by_mut(|a, b| a.from == b.from) {
            turn.rotate_left(1);
        }
        assert_eq!(frames_found(&packets).len(), faults.len(), "seed {seed}");
    }
}

#[test]
fn connections_may_mingle_with_each_other_and_other_traffic() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let (dialogue, faults) = reads(rng);
        let noise =
            [MANAGER, AGENT].map(|by_agent| Said { by_agent, octets: (0..3000).map(|_| rng.u8(..4)).collect() });
        let mut sources =
            [(&dialogue[..], 1), (&dialogue, 2), (&noise, 3)].map(|(said, port)| segmented(said, port, rng));
        // The same ports serve a second connection later.
        sources[0].extend(segmented(&dialogue, 1, rng));
        let mut turns = (0..3).flat_map(|source| vec![source; sources[source].len()]).collect_vec();
        rng.shuffle(&mut turns);
        let mut sources = sources.map(Vec::into_iter);
        let packets = turns.into_iter().map(|source| sources[source].next().unwrap()).collect_vec();
        assert_eq!(frames_found(&packets).len(), 3 * faults.len(), "seed {seed}");
    }
}

/// A fault must be found if its reply and request were captured whole, and nothing else may be.
#[test]
fn what_the_capture_lacks_is_no_finding() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (dialogue, faults) = reads(rng);
        let mut packets = segmented(&dialogue, 40000, rng);
        let (count, mut damaged) = (packets.len(), vec![]);
        let (lost, cut) = (rng.usize(2..count - 2), rng.usize(2..count - 2));
        let gone = [0..lost, lost..lost + 1, lost..count, 0..0][seed as usize % 4].clone();
        damaged.extend(packets.drain(gone.clone()).flat_map(|packet| packet.holds));
        let mut frames = packets.iter().map(Packet::to_ip).collect_vec();
        if gone.is_empty() {
            let length = rng.usize(24..frames[cut].len());
            frames[cut].truncate(length);
            damaged.extend(&packets[cut].holds);
        }
        let (findings, summary) = audited(&pcap_of(Linktype::RAW, frames));
        let found = findings.iter().map(|finding| finding.frame).collect_vec();
        let present = faults.iter().filter(|index| packets.iter().any(|packet| packet.holds.contains(index)));
        let possible = present.map(|&index| frame_of(&packets, index)).collect_vec();
        assert!(found.iter().all(|frame| possible.contains(frame)), "seed {seed}: {findings:?}");
        assert!(findings.iter().all(|finding| finding.kind == AuditFindingKind::Value), "seed {seed}: {findings:?}");
        for &reply in &faults {
            let turn =
                |end: usize| end - dialogue[..=end].chunk_by(|a, b| a.by_agent == b.by_agent).last().unwrap().len();
            let request = turn(turn(reply)) + reply - turn(reply);
            if !damaged.contains(&reply) && !damaged.contains(&request) {
                assert!(found.contains(&frame_of(&packets, reply)), "seed {seed}: {reply} {summary:?}");
            }
        }
        assert_eq!(summary.truncated_frames, u64::from(gone.is_empty()), "seed {seed}");
        assert!(gone.len() != 1 || gone.start == 0 || summary.gaps > 0, "seed {seed}");
    }
}

#[test]
fn one_direction_alone_is_still_judged() {
    let dialogue = associated(&[apdu(MANAGER, &set(1, 13)), apdu(AGENT, &denied(1))]);
    let packets = plain(&dialogue).into_iter().filter(|packet| packet.to.port() == 4102).collect_vec();
    let (findings, summary) = audited(&pcap(&packets));
    assert_eq!((findings.iter().map(|finding| finding.frame).collect_vec(), summary.unsettled_requests), (vec![4], 1));
}
