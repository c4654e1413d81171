package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/agents"
)

// open runs beside the loop, and makes the client ready or has it fail.
func (c *client) open(ctx context.Context) {
	saved, err := agents.ReadACPRecords(c.Transcript)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	var session sdk.NewSessionResponse
	if err == nil {
		session, err = c.openSession(ctx, saved)
	}
	if err == nil {
		err = c.configure(ctx, session)
	}
	c.do(func() {
		if err != nil {
			c.fail(err)
			return
		}
		for _, record := range saved {
			if record.Role != "" {
				c.show(record.Role, record.Text)
			}
		}
		if c.recap = recap(saved, c.replayed); c.recap != "" {
			c.show("error", c.Name+" did not load all of this conversation, and is told the rest with the next message.")
		}
		c.session, c.isReady = session.SessionId, true
		c.report("idle", "")
	})
}

// openSession loads the session that was saved last. If there is none, or the agent cannot load it, it opens a new one.
func (c *client) openSession(ctx context.Context, saved []agents.ACPRecord) (session sdk.NewSessionResponse, err error) {
	const version = 1
	agent, err := sdk.SendRequest[sdk.InitializeResponse](c.agent.Connection, ctx, sdk.AgentMethodInitialize,
		sdk.InitializeRequest{ProtocolVersion: version})
	if err != nil {
		return session, c.explain("start", err)
	}
	if agent.ProtocolVersion != version {
		return session, apperr.Errorf("%s speaks version %d of ACP, and wavedeck speaks version %d", c.Name, agent.ProtocolVersion, version).
			WithHint("install a release of %s that speaks version %d", c.Name, version)
	}
	dir, err := os.Getwd()
	if err != nil {
		return session, err
	}
	var id sdk.SessionId
	for _, record := range saved {
		id = cmp.Or(sdk.SessionId(record.Session), id)
	}
	if id != "" && agent.AgentCapabilities.LoadSession {
		loaded, err := sdk.SendRequest[sdk.LoadSessionResponse](c.agent.Connection, ctx, sdk.AgentMethodSessionLoad,
			sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: []sdk.McpServer{}})
		if err == nil {
			return sdk.NewSessionResponse{SessionId: id, Modes: loaded.Modes, ConfigOptions: loaded.ConfigOptions}, nil
		}
		c.do(func() { c.replayed = "" })
	}
	session, err = sdk.SendRequest[sdk.NewSessionResponse](c.agent.Connection, ctx, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
	return session, c.explain("open a session", err)
}

// askingModes are the agents' names for the mode in which they ask. Some start in one that approves by itself.
var askingModes = []string{"default", "workspace-write"}

// configure has the agent ask before it acts, and chooses its model.
func (c *client) configure(ctx context.Context, session sdk.NewSessionResponse) error {
	call := func(what, method string, params any) error {
		return c.explain(what, c.agent.SendRequestNoResult(ctx, method, params))
	}
	set := func(what string, option *sdk.SessionConfigOptionSelect, value string) error {
		return call(what, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionValueId{
			SessionId: session.SessionId, ConfigId: option.Id, Value: sdk.SessionConfigValueId(value)})
	}
	modes := optionOf(session, sdk.SessionConfigOptionCategoryMode)
	for _, name := range askingModes {
		var err error
		isNamed := func(m sdk.SessionMode) bool { return string(m.Id) == name }
		switch {
		case session.Modes != nil && slices.ContainsFunc(session.Modes.AvailableModes, isNamed):
			err = call("set its mode", sdk.AgentMethodSessionSetMode,
				sdk.SetSessionModeRequest{SessionId: session.SessionId, ModeId: sdk.SessionModeId(name)})
		case offers(modes, name):
			err = set("set its mode", modes, name)
		default:
			continue
		}
		if err != nil {
			return err
		}
		break
	}
	if c.Model == "" {
		return nil
	}
	if models := optionOf(session, sdk.SessionConfigOptionCategoryModel); models != nil {
		return set("use the model "+text.QuoteShort(c.Model), models, c.Model)
	}
	return apperr.Errorf("%s offers no choice of model through ACP", c.Name).
		WithHint(`put its flag and "{model}" in its acp setting, or give no model`)
}

func optionOf(session sdk.NewSessionResponse, category sdk.SessionConfigOptionCategory) *sdk.SessionConfigOptionSelect {
	for _, option := range session.ConfigOptions {
		if s := option.Select; s != nil && s.Category != nil && *s.Category == category {
			return s
		}
	}
	return nil
}

func offers(option *sdk.SessionConfigOptionSelect, value string) bool {
	return option != nil && option.Options.Ungrouped != nil && slices.ContainsFunc(*option.Options.Ungrouped,
		func(o sdk.SessionConfigSelectOption) bool { return string(o.Value) == value })
}

// explain says what the agent could not do. It returns nil for nil.
func (c *client) explain(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case needsLogin(err):
		return apperr.Errorf("%s needs a login: %s", c.Name, wordsOf(err)).
			WithHint("start %s by hand on the worker's machine, and log in", c.Name)
	}
	return fmt.Errorf("%s could not %s: %s", c.Name, what, wordsOf(err))
}

func needsLogin(err error) bool {
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	return ok && refusal.Code == sdk.NewAuthRequired(nil).Code
}

// wordsOf returns an agent's error as one line. Agents put the cause in the message, or in the data.
func wordsOf(err error) string {
	words := err.Error()
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		var data struct{ Details, Message string }
		_ = json.Unmarshal(refusal.Data, &data) // it may be of any shape
		words = refusal.Message
		cause := cmp.Or(data.Details, data.Message)
		if words == sdk.NewInternalError(nil).Message { // which says nothing
			cause = cmp.Or(cause, string(refusal.Data))
		}
		if !strings.Contains(words, cause) {
			words += ": " + cause
		}
	}
	return text.Escape(text.Clip(strings.Join(strings.Fields(words), " "), 400))
}

// recap quotes the turns that follow the last message which the agent replayed. An agent that is killed may lose its
// last turn, and some cannot load a session at all. Messages are whole; of the rest, the latest steps are kept, cut short.
func recap(saved []agents.ACPRecord, replayed string) string {
	const stepsKept, stepLength, lengthCompared = 100, 500, 200
	replayed = strings.Join(strings.Fields(replayed), "")
	lost := len(saved)
	for i, record := range slices.Backward(saved) {
		if record.Role != "user" {
			continue
		}
		said := strings.Join(strings.Fields(record.Text), "")
		if strings.Contains(replayed, said[:min(len(said), lengthCompared)]) {
			break
		}
		lost = i
	}
	var quoted strings.Builder
	for i := lost; i < len(saved); i++ {
		step := saved[i]
		if step.Role != "user" {
			if step.Role == "" || step.Role == "result" || i < len(saved)-stepsKept {
				continue
			}
			step.Text = text.Clip(step.Text, stepLength)
		}
		fmt.Fprintf(&quoted, "%s:\n> %s\n\n", step.Role, strings.ReplaceAll(step.Text, "\n", "\n> "))
	}
	if quoted.Len() == 0 {
		return ""
	}
	return "You were restarted, and have lost this part of our conversation. Its instructions still hold.\n\n" +
		quoted.String() + "The new message follows.\n\n"
}
