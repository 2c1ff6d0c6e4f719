<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE scenarios SYSTEM "scenarios1.dtd">
<scenarios design-name="Telephone call" ucm-file="call.ucm">
  <group name="Basic Call" group-id="1" description="A subscriber calls another on the same switch.">
    <scenario name="Answered" scenario-definition-id="1" description="The callee picks up in time.">
      <seq>
        <do hyperedge-id="1" name="off hook" type="Start" component-name="Caller"/>
        <do hyperedge-id="2" name="dial number" type="Resp" component-name="Caller"/>
        <do hyperedge-id="3" name="check line" type="Resp" component-name="Local Switch"/>
        <condition hyperedge-id="4" label="idle" expression="!busy &amp;&amp; registered"/>
        <do hyperedge-id="5" name="no answer" type="Timer_Set" component-name="Local Switch"/>
        <par>
          <seq>
            <do hyperedge-id="6" name="ring" type="Resp" component-name="Callee"/>
            <do hyperedge-id="7" name="pick up" type="Resp" component-name="Callee"/>
            <do hyperedge-id="8" name="answered" type="Trigger_End" component-name="Callee"/>
          </seq>
          <seq>
            <do hyperedge-id="9" name="reserve path" type="Resp" component-name="Local Switch"/>
            <par>
              <do hyperedge-id="10" name="ring back" type="Resp" component-name="Caller"/>
              <seq>
                <do hyperedge-id="11" name="billing" type="Connect_Start"/>
                <do hyperedge-id="12" name="open record" type="Resp" component-name="Billing"/>
                <do hyperedge-id="13" name="billed" type="Connect_End"/>
              </seq>
            </par>
          </seq>
        </par>
        <do hyperedge-id="5" name="no answer" type="Timer_Reset" component-name="Local Switch"/>
        <do hyperedge-id="14" name="connect" type="Resp" component-name="Local Switch"/>
        <do hyperedge-id="15" name="talking" type="End_Point" component-name="Caller"/>
      </seq>
    </scenario>
    <scenario name="No answer" scenario-definition-id="2" description="The switch gives up.">
      <seq>
        <do hyperedge-id="1" name="off hook" type="Start" component-name="Caller"/>
        <do hyperedge-id="2" name="dial number" type="Resp" component-name="Caller"/>
        <do hyperedge-id="5" name="no answer" type="Timer_Set" component-name="Local Switch"/>
        <do hyperedge-id="6" name="ring" type="Resp" component-name="Callee"/>
        <do hyperedge-id="5" name="no answer" type="Timeout" component-name="Local Switch"/>
        <do hyperedge-id="16" name="release" type="Resp" component-name="Local Switch"/>
        <do hyperedge-id="17" name="given up" type="End_Point" component-name="Caller"/>
      </seq>
    </scenario>
  </group>
</scenarios>
