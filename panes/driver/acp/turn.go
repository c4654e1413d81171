package acp

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// A turn is the agent's work on one message.
type turn struct {
	message   strings.Builder // what the agent is saying
	said      string          // what it said last
	calls     map[sdk.ToolCallId]*call
	cancelled bool
	heardAt   time.Time // when the agent last sent anything
	isSilent  bool      // that has been reported
}

// beginTurn sends the first message in the queue, unless a turn is under way.
func (c *client) beginTurn() {
	if c.turn != nil || len(c.queue) == 0 {
		return
	}
	message := c.queue[0]
	c.queue = c.queue[1:]
	c.show("user", message)
	if c.save(agents.ACPRecord{Role: "user", Text: message, Session: string(c.session)}); c.err != nil {
		return
	}
	prompt := sdk.PromptRequest{SessionId: c.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(c.recap + message)}}
	c.turn, c.recap, c.strays = &turn{calls: map[sdk.ToolCallId]*call{}, heardAt: time.Now()}, "", 0
	c.report("working", "")
	go func() {
		reply, err := sdk.SendRequest[sdk.PromptResponse](c.agent.Connection, context.Background(), sdk.AgentMethodSessionPrompt, prompt)
		c.do(func() { c.endTurn(reply, err) })
	}()
}

// longSilence is how long a model may take to say anything. Some agents wait out a usage limit for hours with no sign.
const longSilence = 10 * time.Minute

// waitsForModel reports whether the turn has been silent for too long, with no tool at work.
func (t *turn) waitsForModel(now time.Time) bool {
	for _, call := range t.calls {
		if !call.hasResult {
			return false
		}
	}
	return now.Sub(t.heardAt) > longSilence
}

// checkSilence reports a long silence, and its end. A host takes "working" with a message for an agent that is retrying.
func (c *client) checkSilence() {
	t := c.turn
	if t == nil || len(c.requests) > 0 || t.isSilent == t.waitsForModel(time.Now()) {
		return
	}
	t.isSilent = !t.isSilent
	var why string
	if t.isSilent {
		why = "no answer for " + text.Duration(longSilence) + "; it may be waiting for a usage limit to end"
		c.show("error", why)
	}
	c.report("working", why)
}

func (c *client) update(n sdk.SessionNotification) {
	if c.turn != nil {
		c.turn.heardAt = time.Now()
		defer c.checkSilence()
	}
	switch u := n.Update; {
	case !c.isReady && u.UserMessageChunk != nil:
		c.replayed += textOf(u.UserMessageChunk.Content)
	case c.turn == nil: // the rest of a replay, which the transcript has
	case u.AgentMessageChunk != nil:
		c.turn.message.WriteString(textOf(u.AgentMessageChunk.Content))
		if c.Tokens == agents.TokensInMessages {
			c.spend(usageIn(u.AgentMessageChunk))
		}
	case u.ToolCall != nil:
		t := u.ToolCall
		c.updateCall(sdk.ToolCallUpdate{
			ToolCallId: t.ToolCallId, Title: sdk.PatchSet(t.Title), Kind: sdk.PatchSet(t.Kind), Status: sdk.PatchSet(t.Status),
			RawInput: sdk.PatchSet(t.RawInput), RawOutput: sdk.PatchSet(t.RawOutput),
			Content: sdk.PatchSet(t.Content), Locations: sdk.PatchSet(t.Locations),
		})
	case u.ToolCallUpdate != nil:
		t := u.ToolCallUpdate
		c.updateCall(sdk.ToolCallUpdate{
			ToolCallId: t.ToolCallId, Title: t.Title, Kind: t.Kind, Status: t.Status,
			RawInput: t.RawInput, RawOutput: t.RawOutput, Content: t.Content, Locations: t.Locations,
		})
	}
}

func usageIn(chunk *sdk.SessionUpdateAgentMessageChunk) *sdk.Usage {
	var meta struct{ Usage *sdk.Usage }
	if b, err := json.Marshal(chunk.Meta); err != nil || json.Unmarshal(b, &meta) != nil {
		return nil
	}
	return meta.Usage
}

func textOf(block sdk.ContentBlock) string {
	if block.Text == nil {
		return ""
	}
	return block.Text.Text
}

// updateCall records a tool call once it runs, and its result once it has ended.
func (c *client) updateCall(update sdk.ToolCallUpdate) *call {
	c.endMessage()
	t := c.turn.calls[update.ToolCallId]
	// Some models use an id again. What was granted to the old call's arguments says nothing of the new one.
	if status, _ := update.Status.Value(); t == nil || t.hasResult && status == sdk.ToolCallStatusPending {
		t = &call{}
		c.turn.calls[update.ToolCallId] = t
	}
	t.apply(update)
	hasEnded := t.status == sdk.ToolCallStatusCompleted || t.status == sdk.ToolCallStatusFailed
	isKnown := t.status == sdk.ToolCallStatusInProgress && t.rawInput != "" || len(t.input.commands()) > 0 && !t.isInputPartial
	if !t.isRecorded && (hasEnded || isKnown) {
		t.isRecorded = true
		c.add("tool", t.String())
	}
	if hasEnded && !t.hasResult {
		t.hasResult = true
		c.add("result", text.Clip(strings.TrimSpace(t.output), 20_000))
	}
	return t
}

func (c *client) endMessage() {
	if said := strings.TrimSpace(c.turn.message.String()); said != "" {
		c.turn.said = said
		c.add("assistant", said)
	}
	c.turn.message.Reset()
}

// interrupt asks the agent to end its turn.
func (c *client) interrupt() {
	c.turn.cancelled = true
	notice := sdk.CancelNotification{SessionId: c.session}
	go c.agent.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, notice) //nolint:errcheck // a death is reported
	c.withdrawRequests()
}

func (c *client) endTurn(reply sdk.PromptResponse, err error) {
	c.endMessage()
	c.withdrawRequests()
	if c.Tokens != agents.TokensInMessages {
		c.spend(reply.Usage)
	}
	t := c.turn
	c.turn = nil
	failure := t.failure(reply.StopReason)
	if err != nil {
		failure = wordsOf(err)
	}
	if needsLogin(err) {
		failure = c.Name + " needs a login: " + failure
	}
	switch {
	case t.cancelled:
		c.show("error", "Interrupted.")
		c.report("idle", "")
	case failure != "":
		if failure != t.said {
			c.show("error", failure)
		}
		c.report("error", failure)
	default:
		c.report("done", "")
	}
	c.beginTurn()
}

// apiError matches how agents word a request that failed.
var apiError = text.Pattern(`(?im)^\W*(\w+ ){0,2}\w*error"?:|"error" ?: ?[{"]|\b(status|http|code):? [45]\d\d\b|` +
	`\b(hit|reached|exceeded) (\w+ ){0,2}(limit|quota)\b|\b(limit|quota) (reached|exceeded)\b`)

// failure says why a turn that the agent ended without an error has failed, if it has. Several agents end a turn as usual
// after an API error, with the error as their answer or with none. Only a turn with no tool call is judged so, which an
// answer about errors seldom is. An error later in a turn meets the host's reminder too, and is found then.
func (t *turn) failure(reason sdk.StopReason) string {
	const longestError = 1000
	switch {
	case reason == sdk.StopReasonCancelled: // Codex, after a refusal
	case reason != sdk.StopReasonEndTurn:
		return "the turn was cut short: " + text.Escape(string(reason))
	case len(t.calls) > 0:
	case t.said == "":
		return "the turn ended with no answer, which is how some agents report an API error"
	case len(t.said) < longestError && apiError().MatchString(t.said):
		return t.said
	}
	return ""
}

// spend records the tokens that the agent has reported, if it has.
func (c *client) spend(u *sdk.Usage) {
	if u == nil {
		return
	}
	// Agents differ in whether their input includes the cached tokens. Their total always does.
	now := agents.Usage{Input: max(u.InputTokens, u.TotalTokens-u.OutputTokens), Output: u.OutputTokens}
	if u.CachedReadTokens != nil {
		now.Cached = *u.CachedReadTokens
	}
	spent := now
	if was := c.totals; c.Tokens == agents.TokensAsTotals && now.Input >= was.Input {
		spent = agents.Usage{Input: now.Input - was.Input, Cached: now.Cached - was.Cached, Output: now.Output - was.Output}
	}
	c.totals = now
	c.save(agents.ACPRecord{Usage: &spent})
}
