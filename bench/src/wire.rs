//! CMIP over loopback: its rate beside bare TCP, and the memory of both sides in a long run.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use specline_asn1::Oid;
use specline_cmip::{Manager, ManagerProfile, Stream};
use specline_element::{Element, Modification, ModifyOperator, Request, Service};
use specline_gdmo::{ObjectName, Rdn};

use crate::served::Served;
use crate::{Bed, measure};

const ROUNDS: usize = 5;
const EXCHANGES: u32 = 50_000;
/// `crossConnUni : { from { sN 2, inst 1 }, to { sN 3, inst 4 } }`
const CONNECTION: [u8; 18] = [0xA0, 16, 0x30, 6, 2, 1, 2, 2, 1, 1, 0x30, 6, 2, 1, 3, 2, 1, 4];

pub(crate) fn run(bed: &Bed) -> Result<()> {
    write_plan(bed, "(from.sN 1..4)", "1")?;
    rate(bed)?;
    println!("run against simulate, peak memory");
    for (connections, times) in [("(from.sN 1..4)", "1"), ("", "1..25")] {
        write_plan(bed, connections, times)?;
        memory(bed)?;
    }
    Ok(())
}

/// Cases of ten triggers each.
fn write_plan(bed: &Bed, connections: &str, times: &str) -> Result<()> {
    let rest: String = [5, 6, 7, 8, 9, 8, 7, 6].map(|level| format!("SET degradeThreshold ({level})\n")).concat();
    let lines =
        format!("SET connectionChoice (crossConnUni PRESENT) {connections}\nSET waitToRestoreTime ({times})\n{rest}");
    Ok(bed.shell.write_file("wire.plan", format!("USE {:?}\n{lines}", bed.example("gdmo")))?)
}

fn rate(bed: &Bed) -> Result<()> {
    let served = Served::start(bed, "wire.plan")?;
    let attribute = |number| Oid::new([2, 999, 1, 7, number]);
    let unit = ObjectName([1, 3].map(|number| Rdn { attribute: attribute(number), value: vec![2, 1, 1] }).into());
    let change =
        Modification { operator: ModifyOperator::Replace, attribute: attribute(4), value: Some(CONNECTION.into()) };
    let request = Request::to(Oid::new([2, 999, 1, 3, 2]), unit, Service::Set(vec![change]));

    let mut meter = Meter { stream: TcpStream::connect(&served.address)?, sent: vec![], received: vec![] };
    Manager::over(&mut meter, &ManagerProfile::default())?.submit(&request)?;
    // The third of each, after the transport's and the association's.
    let sizes = meter.sent.get(2).zip(meter.received.get(2)).context("the request was not answered")?;
    let (question, mut answer) = (vec![0; *sizes.0], vec![0; *sizes.1]);
    println!("request and reply over loopback ({} and {} octets), in thousands a second", question.len(), answer.len());

    let (mut manager, mut bare) =
        (Manager::connect(&served.address, &ManagerProfile::default(), None)?, echo(question.len(), answer.len())?);
    let (mut cmip, mut tcp) = (0f64, 0f64);
    for _ in 0..ROUNDS {
        cmip = cmip.max(thousands_a_second(|| {
            ensure!(manager.submit(&request)?.iter().all(|reply| reply.refusal.is_none()), "the SET was refused");
            Ok(())
        })?);
        tcp = tcp
            .max(thousands_a_second(|| Ok(bare.write_all(&question).and_then(|()| bare.read_exact(&mut answer))?))?);
    }
    println!("  {:<36} {tcp:7.1}", "bare TCP");
    println!("  {:<36} {cmip:7.1}   {:.2} of that", "M-SET to the simulator", cmip / tcp);
    Ok(())
}

fn thousands_a_second(mut exchange: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..EXCHANGES).try_for_each(|_| exchange())?;
    Ok(f64::from(EXCHANGES) / start.elapsed().as_secs_f64() / 1000.0)
}

/// A connection to a thread that answers so many octets with so many.
fn echo(question: usize, answer: usize) -> Result<TcpStream> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (near, (mut far, _)) = (TcpStream::connect(listener.local_addr()?)?, listener.accept()?);
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    std::thread::spawn(move || {
        let (mut question, answer) = (vec![0; question], vec![0; answer]);
        while far.read_exact(&mut question).and_then(|()| far.write_all(&answer)).is_ok() {}
    });
    Ok(near)
}

/// Notes the size of each read and write.
struct Meter {
    stream: TcpStream,
    sent: Vec<usize>,
    received: Vec<usize>,
}

impl Stream for &mut Meter {
    fn read(&mut self, buffer: &mut [u8], _: Duration) -> io::Result<Option<usize>> {
        self.stream.read(buffer).inspect(|&count| self.received.push(count)).map(Some)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.sent.push(bytes.len());
        self.stream.write_all(bytes)
    }
}

fn memory(bed: &Bed) -> Result<()> {
    let cases: u64 = bed.specline().args(["count", "wire.plan"]).quiet().ignore_stderr().read()?.parse()?;
    // The journal is synced before every trigger, and the disk is not what is measured here.
    let scratch = if Path::new("/dev/shm").is_dir() { tempfile::tempdir_in("/dev/shm") } else { tempfile::tempdir() }?;
    let (served, start) = (Served::start(bed, "wire.plan")?, Instant::now());
    let target = format!("cmip://{}", served.address);
    let run =
        measure(bed.specline().args(["run", "wire.plan", "--target", &target, "--out"]).arg(scratch.path()), 1, &[0])?;
    let (seconds, triggers) = (start.elapsed().as_secs_f64(), format!("{} triggers", cases * 10));
    println!(
        "  {triggers:<36} run {:5.1} MB, simulate {:5.1} MB, in {seconds:.1} s",
        run.peak_megabytes,
        served.stop()?.peak_megabytes
    );
    Ok(())
}
