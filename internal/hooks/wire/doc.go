// Package wire is the daemon's protocol: failproofai's version 1, with additions.
//
// A connection carries one request and one reply. Each is a 4-byte big-endian length, and then a JSON
// object with "type" and "protocolVersion": 1. Fields in brackets are optional.
//
//	ping              gives pong
//	hook              hookEvent, cli (claude or hermes), stdin, [cwd]
//	                  gives hookResult: exitCode, stdout, stderr
//	policyEvaluation  integration, event, payload, [cwd], [instructionLedger]
//	                  gives policyResult: decision, policyNames, reason, matchedPolicies, durationMs,
//	                  toolName, [instructionLedger], [nextCwd]
//	clearSession      instructionLedger
//	                  gives sessionCleared
//
// clearSession, instructionLedger and nextCwd are ours. A client that leaves the ledger out gets the plain
// instruct. The request's cwd is where the agent started, and the payload's where its tool runs.
//
// A failed evaluation or another version gets an "error" with a "message". The daemon closes without a reply
// on a malformed request, a frame over 16 MiB, another user or a 65th connection. It allows 10 s to read,
// 30 s to evaluate and 10 s to write. failproofai's clients reach it through FAILPROOFAI_DAEMON_SOCKET;
// none has been tried.
package wire
