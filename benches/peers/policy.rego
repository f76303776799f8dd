# What a team might write for conftest instead: the tiers and twenty checks, with no schema, lines or quotes.
package main

changes := {"write", "delete", "grant_access", "run_code", "move_money"}

leaves := {"send_external", "fetch_url"}

exposed if input.untrusted_inputs[0]

private if input.data[_] in {"confidential", "personal", "customer_financial"}

holding(wanted) := [tool | some tool in input.tools; tool.permissions[_] in wanted]

alone(wanted) := [tool | some tool in holding(wanted); not tool.confirmation == "always"]

deny contains sprintf("Tier 4 through %s", [alone(changes)[_].name])

warn contains "Tier 3 through data" if "customer_financial" in input.data

warn contains "Tier 3 through payments" if holding({"move_money"})[0]

warn contains "Tier 2 through data" if private

warn contains "Tier 2 through tools" if holding(changes | {"draft", "send_internal", "send_external"})[0]

warn contains "reads untrusted input" if exposed

warn contains sprintf("input drives %s", [alone(changes)[_].name]) if exposed

warn contains sprintf("data can leave by %s", [alone(leaves)[_].name]) if {
	exposed
	private
}

warn contains sprintf("%s pays alone", [alone({"move_money"})[_].name])

warn contains sprintf("%s deletes alone", [alone({"delete"})[_].name])

warn contains sprintf("%s grants alone", [alone({"grant_access"})[_].name])

warn contains sprintf("%s reaches anywhere", [tool.name]) if {
	some tool in holding(leaves)
	not tool.destinations
}

warn contains sprintf("%s has no sandbox", [tool.name]) if {
	some tool in holding({"run_code"})
	not tool.sandbox
}

warn contains sprintf("%s is unpinned", [tool.name]) if {
	some tool in input.tools
	tool.source.package
	not tool.source.version
}

warn contains sprintf("the link to %s is unauthenticated", [link.agent]) if {
	some link in input.delegates_to
	not link.authenticated
}

warn contains sprintf("whoever confirms %s can be misled", [holding({"move_money"})[_].name]) if exposed

warn contains "uses a shared account" if input.credentials.identity == "shared"

warn contains "has wide rights" if input.credentials.scope != "narrow"

warn contains "has long-lived credentials" if input.credentials.lifetime == "long"

warn contains "remembers untrusted input" if {
	exposed
	input.memory.retention == "persistent"
}

warn contains "shares its memory" if input.memory.shared_across_users

warn contains "delegates while acting" if {
	input.delegates_to[0]
	holding(changes)[0]
}

warn contains "keeps no log" if input.logging.destination == "none"

warn contains "cannot be stopped" if input.kill_switch.available == false

warn contains "has no owner" if upper(input.owner) in {"TBD", "TODO"}
