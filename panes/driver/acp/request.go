package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/wavedeck/wavedeck/panes/chat"
)

// A request is the agent's request for permission.
type request struct {
	sdk.RequestPermissionRequest
	question string
	reply    chat.Editor // what a person has typed at it
	answer   chan sdk.RequestPermissionOutcome
}

// option returns the first option of one of the kinds, in their order, or nil.
func (r *request) option(kinds ...sdk.PermissionOptionKind) *sdk.PermissionOption {
	for _, kind := range kinds {
		if i := slices.IndexFunc(r.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
			return &r.Options[i]
		}
	}
	return nil
}

// choices are the first few options, so that the dialog fits the screen.
func (r *request) choices() (names []string) {
	for _, option := range r.Options[:min(len(r.Options), 9)] {
		names = append(names, option.Name)
	}
	return names
}

// ask answers a request if the permission mode does, and otherwise puts it to a person. It never chooses an option
// that the agent would remember.
func (c *client) ask(r *request) {
	t := &call{}
	if c.turn != nil {
		t = c.updateCall(r.ToolCall)
	} else {
		t.apply(r.ToolCall)
	}
	r.question = t.String()
	allow := r.option(sdk.PermissionOptionKindAllowOnce)
	switch {
	case c.turn != nil && c.turn.cancelled:
		r.answer <- outcomeOf(nil)
	case allow != nil && isGranted(c.Grant, t):
		r.answer <- outcomeOf(allow)
	case c.Grant.RefusesTheRest:
		c.show("error", "Refused by the permission mode: "+r.question)
		r.answer <- outcomeOf(r.option(sdk.PermissionOptionKindRejectOnce))
	default:
		if c.requests = append(c.requests, r); len(c.requests) == 1 {
			c.showRequest()
		}
	}
}

// showRequest prints the whole question, since the dialog has room for one line.
func (c *client) showRequest() {
	c.show("request", c.requests[0].question)
	c.report("blocked:kind=permission", c.requests[0].question)
}

// answer closes a request, if it is still open. With no option it is cancelled.
func (c *client) answer(r *request, option *sdk.PermissionOption) {
	at := slices.Index(c.requests, r)
	if at < 0 {
		return
	}
	r.answer <- outcomeOf(option)
	c.keepReply(r)
	c.requests = slices.Delete(c.requests, at, at+1)
	switch {
	case at > 0:
	case len(c.requests) > 0:
		c.showRequest()
	case c.turn != nil:
		c.report("working", "")
	case c.isReady:
		c.report("idle", "")
	default:
		chat.Report("clear", "")
	}
}

func (c *client) withdrawRequests() {
	for len(c.requests) > 0 {
		c.answer(c.requests[len(c.requests)-1], nil)
	}
}

func outcomeOf(option *sdk.PermissionOption) sdk.RequestPermissionOutcome {
	if option == nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(option.OptionId)
}
