// The tests of ../../plans/protection.plan. To change them, change that plan and expand it again.
// Each sends its triggers in order, checks what comes back, and puts the element back as it was.

use specline::Suite;

static SUITE: Suite = Suite::new(file!(), "../../plans/protection.plan", "5e5621bb50e6c8b6");

// Requirement PS-6
#[test]
fn switching_a28afa4208a8c98b() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
    ]);
}

// Requirement PS-3
// Requirement PS-4
// Requirement PS-5
#[test]
fn switching_47dfd4593207a699() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType manual, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState manualSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 1)",
        "ACTION invokeProtection ON protectionGroup ({ switchType manual, channel 3 })",
        "    EXPECT REPLY (failed : higherPriorityRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-3
// Requirement PS-5
#[test]
fn switching_a32a612f39a1ecd1() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType manual, channel 2 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState manualSwitch) (protectedChannel 2)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 2)",
        "ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 3 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 2)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 2 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-3
// Requirement PS-5
#[test]
fn switching_f8f28bd98930bbe5() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType manual, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState manualSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 1)",
        "ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-1
// Requirement PS-4
// Requirement PS-5
#[test]
fn switching_91557a39bb496393() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState lockout) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "ACTION invokeProtection ON protectionGroup ({ switchType lockout, channel 3 })",
        "    EXPECT REPLY (failed : higherPriorityRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-1
// Requirement PS-5
#[test]
fn switching_8afabe4682e0e291() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState lockout) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 2 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
#[test]
fn switching_05d422a5dd0f69d3() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 2 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 2)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 2)",
        "ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 2 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 2)",
        "ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 2)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 2 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-3
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_f6ee48a7f23aeb28() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType manual, channel 2 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState manualSwitch) (protectedChannel 2)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 2)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_bfcd2fa4cf731bd5() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_8fdd3294117f6500() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_e5e542a07f1ceaa0() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_98f8acef1ffecd8a() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 2 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_fed5eecd856cc4c8() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 2 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 2)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 2)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 2)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 2)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 2)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 2 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-1
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_e1456c44d33f21cf() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState lockout) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-1
// Requirement PS-2
// Requirement PS-4
// Requirement PS-5
#[test]
fn switching_0af3f4a971020a8d() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (failed : higherPriorityRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION invokeProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState lockout) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_206e1359779ad560() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION releaseProtection ON protectionGroup ({ switchType manual, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_9309267bbd2c3c70() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "SET revertive ON protectionGroup (TRUE)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_690f7d49e9446610() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
// Requirement PS-7
#[test]
fn switching_f702a9a22b6096ea() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "SET waitToRestoreTime ON protectionGroup (300)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_4b2067149f087bf3() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_7cd2c49a0dded7c3() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 3)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-1
// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_6710d6f442bf1e05() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION invokeProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState lockout) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-3
// Requirement PS-5
// Requirement PS-6
// Requirement PS-7
#[test]
fn switching_facfcc23c08e17b0() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "ACTION invokeProtection ON protectionGroup ({ switchType manual, channel 3 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState manualSwitch) (protectedChannel 3)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState manualSwitch) (protectedChannel 3)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn switching_2b4c321c494ffd54() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "SET waitToRestoreTime ON protectionGroup (300)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
// Requirement PS-7
#[test]
fn switching_125bb277bc170bd9() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 3)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail FALSE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 2)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 2)",
        "ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 2)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 2)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
// Requirement PS-7
#[test]
fn switching_0cd6ec2ec54427ee() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 2)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 2)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 2)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 2)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 2)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 3)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 3)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
// Requirement PS-7
// Requirement PS-8
#[test]
fn switching_29a1db7f0b1750e1() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "SET waitToRestoreTime ON protectionGroup (2)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 2)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 2)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 2)",
        "WAIT 1 s ON protectionGroup",
        "    EXPECT NO EVENT protectionSwitch",
        "    EXPECT NO EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 2)",
        "WAIT 1 s ON protectionGroup",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none) WITHIN 1 s",
        "    EXPECT NO EVENT stateChange",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none) WITHIN 1 s",
        "TEARDOWN SET waitToRestoreTime ON protectionGroup (300)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 2, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
// Requirement PS-7
// Requirement PS-8
#[test]
fn switching_3d1ccd57de11cabf() {
    SUITE.case("switching", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 1)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "SET revertive ON protectionGroup (FALSE)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "SET waitToRestoreTime ON protectionGroup (2)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "SET revertive ON protectionGroup (TRUE)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "WAIT 1 s ON protectionGroup",
        "    EXPECT NO EVENT protectionSwitch",
        "    EXPECT NO EVENT stateChange",
        "    EXPECT OBJECT (protectionState waitToRestore) (protectedChannel 1)",
        "WAIT 1 s ON protectionGroup",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none) WITHIN 1 s",
        "    EXPECT NO EVENT stateChange",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none) WITHIN 1 s",
        "TEARDOWN SET waitToRestoreTime ON protectionGroup (300)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN SET revertive ON protectionGroup (TRUE)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 1, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE) (waitToRestoreTime 300)",
    ]);
}

// Requirement PS-1
// Requirement PS-2
// Requirement PS-5
// Requirement PS-6
#[test]
fn failure_under_lockout_83153ab298f8040a() {
    SUITE.case("failure-under-lockout", &[
        "SETUP WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
        "ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail TRUE })",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 3)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "ACTION invokeProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState lockout) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState lockout) (protectedChannel none)",
        "ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState signalFail) (protectedChannel 3)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState signalFail) (protectedChannel 3)",
        "TEARDOWN ACTION invokeProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState forcedSwitch) (protectedChannel 1)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION injectSignalFail ON protectionGroup ({ channel 3, signalFail FALSE })",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState forcedSwitch) (protectedChannel 1)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType forced, channel 1 })",
        "    EXPECT REPLY (done : NULL)",
        "    EXPECT EVENT protectionSwitch (protectionState idle) (protectedChannel none)",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN ACTION releaseProtection ON protectionGroup ({ switchType lockout, channel 1 })",
        "    EXPECT REPLY (failed : noSuchRequest)",
        "    EXPECT NO EVENT protectionSwitch WITHIN 50 ms",
        "    EXPECT NO EVENT stateChange WITHIN 50 ms",
        "    EXPECT OBJECT (protectionState idle) (protectedChannel none)",
        "TEARDOWN WAIT 0 s EXPECT OBJECT ON protectionGroup (protectionState idle) (protectedChannel none) (revertive TRUE)",
    ]);
}

// Generated by Specline. Checksum 31cdbff7ea6c5a84
