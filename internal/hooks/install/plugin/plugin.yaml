name: proofgate
version: "0.0.0"
description: Applies the repository's Proofgate policy to each tool call.
manifest_version: 2
api_version: 1
homepage: https://github.com/OWNER/proofgate
tags: [security, policy, guardrails]
provides_hooks:
  - pre_tool_call
  - post_tool_call
  - on_session_start
  - on_session_end
  - on_session_reset
  - on_session_finalize
  - subagent_stop
  - pre_llm_call
  - pre_verify
config_schema:
  failure_mode:
    type: str
    default: deny
    description: What happens to a tool call that cannot be checked, deny or allow.
  connect_timeout_ms:
    type: int
    default: 250
    description: How long to wait for a connection to the daemon, from 25 to 5000.
  evaluation_timeout_ms:
    type: int
    default: 12000
    description: How long to wait for a verdict, connecting included, from 100 to 29000.
  instruction_ttl_seconds:
    type: int
    default: 3600
    description: How long an instruction is remembered, from 60 to 86400.
  max_instruction_rounds:
    type: int
    default: 2
    description: How many instructions may interrupt one turn, from 0 to 10.
