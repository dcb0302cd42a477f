//! Output depends on the input, the options and the version alone.

use std::fs::File;
use std::time::{Duration, SystemTime};

use tepui_smith::{Choices, Program};
use tepui_testing::{bytes, compile};

use crate::{BLUR, SQUARES, Sandbox};

fn shaders() -> Vec<Vec<u8>> {
    let source = include_str!("../../../../docs/examples/blur.frag");
    let with_debug_info = compile("blur.frag", source, &["-gVS"]);
    let generated = (0..5).map(|seed| Program::generate(&mut Choices::from_seed(seed)).module);
    let generated = generated.map(|module| bytes(&tepui::spirv::write(&module).unwrap()));
    [BLUR.into(), SQUARES.into(), bytes(&with_debug_info)].into_iter().chain(generated).collect()
}

#[test]
fn paths_times_threads_and_the_environment_do_not_matter() {
    let jobs = ["opt -O", "opt -Os --inline=all --inline-budget 0", "lower --target scalar"];
    let (here, there, shaders) = (Sandbox::new(), Sandbox::new(), shaders());
    for (number, shader) in shaders.iter().enumerate() {
        here.write(&format!("in/{number}.spv"), shader);
        let name = format!("größe/{}/x.SPV", 99 - number);
        there.write(&name, shader);
        let file = File::options().write(true).open(there.path(&name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    for (job, flags) in jobs.iter().enumerate() {
        here.ok(&format!("{flags} -j 1 in -o out{job}"));
    }
    // A time stamp in seconds would now differ.
    std::thread::sleep(Duration::from_secs(1));

    for (job, flags) in jobs.iter().enumerate() {
        let mut command = there.command(&format!("{flags} -j 8 -o results"));
        command.arg(there.path("größe")).env("TZ", "Asia/Kathmandu").env("LC_ALL", "tr_TR.UTF-8");
        assert!(command.output().unwrap().status.success());
        for number in 0..shaders.len() {
            let expected = here.read(&format!("out{job}/{number}.spv"));
            let among_others = there.read(&format!("results/{}/x.SPV", 99 - number));
            let input = File::open(here.path(&format!("in/{number}.spv"))).unwrap();
            let alone = there.command(&format!("{flags} - -o -")).stdin(input).output().unwrap();
            assert!(among_others == expected && alone.stdout == expected, "{flags}: {number}");
        }
    }
}
