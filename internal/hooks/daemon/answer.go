package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/claude"
	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/ledger"
	"proofgate/internal/hooks/wire"
)

func (s *Server) answer(ctx context.Context, request wire.Request) any {
	ctx, cancel := context.WithTimeout(ctx, s.evaluationTime)
	defer cancel()
	var reply any
	var err error
	switch request.Type {
	case wire.Hook:
		reply, err = s.hook(ctx, request)
	case wire.PolicyEvaluation:
		reply, err = s.evaluate(ctx, request)
	case wire.ClearSession:
		reply, err = wire.NewHeader("sessionCleared"), s.ledger.Clear(request.Ledger.Profile, request.Ledger.SessionID)
	default:
		reply = wire.NewHeader("pong")
	}
	if err != nil {
		s.log.Printf("%s: %s", request.Type, finding.Printable(finding.Clip(err.Error(), 1000)))
		return wire.NewError(err)
	}
	return reply
}

func (s *Server) hook(ctx context.Context, request wire.Request) (wire.HookResult, error) {
	result := wire.HookResult{Header: wire.NewHeader("hookResult")}
	if request.CLI != "claude" && request.CLI != claude.Agent && request.CLI != engine.Hermes {
		return result, fmt.Errorf("there is no adapter for cli %q: use claude or hermes", finding.Clip(request.CLI, 80))
	}
	event, err := claude.ReadEvent(request.CLI, request.HookEvent, []byte(request.Stdin), request.Cwd)
	if err != nil {
		return result, err
	}
	verdict, err := s.engine.Evaluate(ctx, event)
	switch {
	case err != nil:
		return result, err
	case request.CLI != engine.Hermes:
		result.Stdout = claude.Answer(event.Name, verdict).Stdout
	case verdict.Decision == engine.Deny:
		block, _ := json.Marshal(map[string]string{"decision": "block", "reason": claude.Message(verdict)})
		result.Stdout = string(block) + "\n"
	case verdict.Decision == engine.Instruct: // Hermes' shell hooks can only block or stay silent
		result.Stderr = claude.Message(verdict) + "\n"
	}
	return result, nil
}

func (s *Server) evaluate(ctx context.Context, request wire.Request) (wire.PolicyResult, error) {
	started := time.Now()
	event, err := engine.NewEvent(request.Integration, request.Event, request.Payload, request.Cwd)
	if err != nil {
		return wire.PolicyResult{}, err
	}
	verdict, err := s.engine.Evaluate(ctx, event)
	if err != nil {
		return wire.PolicyResult{}, err
	}
	result := wire.PolicyResult{
		Header: wire.NewHeader("policyResult"), Decision: string(verdict.Decision), PolicyNames: verdict.Policies,
		Reason: orNull(verdict.Reason), MatchedPolicies: verdict.Matched, ToolName: orNull(event.Tool),
		NextCwd: verdict.NextDir,
	}
	if verdict.Decision == engine.Instruct && request.Ledger != nil {
		status := s.consult(request.Ledger, event, verdict)
		result.Ledger = &wire.LedgerResult{Block: status.Blocks(), Status: string(status)}
	}
	result.DurationMs = time.Since(started).Milliseconds()
	return result, nil
}

func (s *Server) consult(place *wire.LedgerRequest, event engine.Event, verdict engine.Verdict) ledger.Status {
	status, err := s.ledger.Consult(ledger.Instruction{
		Profile: place.Profile, Session: place.SessionID, Task: place.TaskID, Turn: place.TurnID, Request: place.APIRequestID,
		Policies: verdict.Policies, Reason: verdict.Reason, Tool: event.Tool,
		TTL: time.Duration(place.TTLSeconds) * time.Second, MaxRounds: place.MaxRounds,
	}, time.Now())
	if err != nil {
		s.log.Print(err)
	}
	return status
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
