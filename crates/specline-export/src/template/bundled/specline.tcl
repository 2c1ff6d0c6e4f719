{# A script for Tcl 8.6 or later. Options: library. #}
{% macro line(step, indent) %}
{{ indent }}step op {{ step.op }} phase {{ step.phase }} label {{ step.label|tcl }} class {{ step.class|tcl }} name {{ step.name|tcl }} oid {{ step.oid|tcl }} at {{ step.at|tcl }}{% if step.scope %} scope {{ step.scope|tcl }}{% endif %} \
{{ indent }}    value {{ step.value|tcl }} ber {{ step.value|ber|tcl }}{% if step.encoding != "ber" %} encoding {{ step.encoding }} {{ step.encoding }} {{ step.value|encoded|tcl }}{% endif %} \
{{ indent }}    seconds {{ step.seconds|tcl }} outcome {{ step.outcome|tcl }} invalid {{ step.invalid|tcl }} expect {{ step.expect|tcl }}
{% endmacro %}
{% macro sequence(flow, skipped) %}
{% set level = namespace(indent="") %}
{% for part in flow recursive %}
{% set inner, indent = loop, level.indent ~ "    " %}
{% set level.indent = indent %}
{% if part.kind == "parallel" %}
{{ indent }}parallel{% for branch in part.branches %} {
{{ inner(branch) }}{{ indent }}}{% endfor +%}
{% elif part.kind == "deadline" %}
{{ indent }}within {{ part.seconds }} {
{{ inner(part.flow) }}{{ indent }}}
{% elif part.step.phase != "teardown" and part.step.number > skipped %}
{{ line(part.step, indent) -}}
{% endif %}
{% set level.indent = indent[4:] %}
{% endfor %}
{% endmacro %}
# Cases written by Specline. `tclsh THIS-FILE` prints their steps; `tclsh THIS-FILE LIBRARY` runs them with a library
# that defines specline::send anew.
package require Tcl 8.6-

namespace eval specline {
    variable failures 0 serial 0 test {} requirements {} alive {} case {}

    # Carries out a step, which is a dict, and raises an error if it fails. For a wait, that includes the waiting.
    proc send {step} {
        dict with step {}
        set words [list $op $name $class $at $value $expect [expr {$op eq "wait" ? "$seconds s" : ""}]]
        puts "    [join [lsearch -all -inline -not -exact $words {}]]"
    }

    # Lets time pass, while other branches go on. `info coroutine` tells the branches apart.
    proc pause {seconds} {
        after [expr {round($seconds * 1000)}] [list [info coroutine]]
        yield
    }

    proc step {args} { send $args }

    proc test {name args} {
        variable test $name requirements $args alive {}
        puts "TEST $name"
    }

    # Notes the test's probe, for a library to send after an invalid message.
    proc probe {line} {
        variable alive $line
        puts $line
    }

    # If the opening check fails, nothing else runs: a TEARDOWN could undo another user's setup.
    proc case {id check body teardown} {
        variable case $id
        variable failures
        variable errors
        puts "CASE $id"
        spawn [list apply {{ "{{" }}check scripts} {
            set unmet [attempt $check]
            set ::specline::errors [expr {[llength $unmet] ? $unmet : [concat {*}[lmap script $scripts {attempt $script}]]}]
        } ::specline} $check [list $body {*}$teardown]]
        vwait ::specline::errors
        foreach error $errors { puts "FAIL $id: $error" }
        incr failures [expr {[llength $errors] > 0}]
    }

    # Each branch is a coroutine.
    proc parallel {args} {
        foreach body $args {
            spawn [list apply {{ "{{" }}parent body} { after 0 [list $parent [attempt $body]] } ::specline} [info coroutine] $body]
        }
        set errors [concat {*}[lmap _ $args {yield}]]
        if {[llength $errors]} { error [join $errors "; "] }
    }

    proc within {seconds body} {
        set start [clock milliseconds]
        eval $body
        if {[clock milliseconds] - $start > $seconds * 1000} { error "a block took more than $seconds s" }
    }

    proc spawn {command} {
        variable serial
        after 0 [list coroutine ::specline::branch[incr serial] {*}$command]
    }

    # The error of a script, as a list of one or none.
    proc attempt {script} {
        if {[catch $script error] == 1} { return [list $error] }
    }
}
{% if options.library is defined %}
source {{ options.library|tcl }}
{% endif %}
foreach library $argv { source $library }
{% for test in suite.tests %}

specline::test {{ test.name|tcl }}{% for requirement in test.requirements %} {{ requirement|tcl }}{% endfor +%}
{% if test.alive %}
specline::probe {{ test.alive|tcl }}
{% endif %}
{% for case in test.cases %}

specline::case {{ case.id }} {
{% if case.precondition %}
{{ line(case.precondition, "    ") -}}
{% endif %}
} {
{{ sequence(case.flow, 1 if case.precondition else 0) }}} {
{% for step in case.steps if step.phase == "teardown" %}
    {
{{ line(step, "        ") }}    }
{% endfor %}
}
{% endfor %}
{% endfor %}

exit [expr {$specline::failures > 0}]
