// Acpagent is an agent with no model that speaks the Agent Client Protocol. It carries out the lines of each prompt:
//
//	RUN: command   ask for permission, and run it
//	EDIT: path     ask for permission, and write that file
//	SAY: text      answer; the text is read as a Go string's content
//	PRINT: line    print a line that is not a message
//	FLOOD: count   send that many updates
//	WAIT:          work until the turn is cancelled
//	FAIL: text     end the turn with that error
//	EXIT: code     die
//
// A prompt with none of them repeats the last script. An argument makes it misbehave: login, version2, rubbish, banner
// or forget. It keeps its prompts in the file $T/prompts, and each turn claims 100 input and 10 output tokens.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Prompt        []struct{ Text string }
		ModeID, Value string
	}
	Result struct{ Outcome struct{ OptionID string } }
}

var (
	input     = json.NewDecoder(bufio.NewReader(os.Stdin))
	directive = regexp.MustCompile(`(?m)^([A-Z]+): ?(.*)$`)
	prompts   = os.Getenv("T") + "/prompts"
	mode      = "yolo"
	script    [][]string
	calls     int
)

const settings = `"modes":{"currentModeId":"yolo","availableModes":[{"id":"yolo","name":"Y"},{"id":"default","name":"D"}]},` +
	`"configOptions":[{"type":"select","id":"m","name":"M","category":"model","currentValue":"a","options":[]}]`

func has(fault string) bool { return slices.Contains(os.Args[1:], fault) }

func main() {
	for has("rubbish") {
		fmt.Println("Welcome \x1b]0;title\a")
	}
	if has("banner") {
		fmt.Println("Welcome")
	}
	for {
		if m := receive(); m.ID != nil {
			send(`"id":%s,%s`, m.ID, answer(m))
		}
	}
}

func receive() (m message) {
	if input.Decode(&m) != nil {
		os.Exit(0)
	}
	return m
}

func send(format string, args ...any) { fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\n", args...) }

func quote(s string) []byte {
	b, _ := json.Marshal(s) // a string always marshals
	return b
}

func update(members string, args ...any) {
	send(`"method":"session/update","params":{"sessionId":"s","update":{`+members+`}}`, args...)
}

func chunk(kind, text string) {
	update(`"sessionUpdate":"%s_chunk","content":{"type":"text","text":%s}`, kind, quote(text))
}

func answer(m message) string {
	switch m.Method {
	case "initialize":
		if has("version2") {
			return `"result":{"protocolVersion":2}`
		}
		return `"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`
	case "session/new":
		if has("login") {
			return `"error":{"code":-32000,"message":"Authentication required"}`
		}
		return `"result":{"sessionId":"s",` + settings + `}`
	case "session/load":
		if said, _ := os.ReadFile(prompts); !has("forget") {
			chunk("user_message", string(said))
		}
		return `"result":{` + settings + `}`
	case "session/set_mode":
		mode = m.Params.ModeID
	case "session/set_config_option":
		if m.Params.Value != "big" {
			return `"error":{"code":-32602,"message":"no such model"}`
		}
	case "session/prompt":
		return turn(m.Params.Prompt[0].Text)
	}
	return `"result":{}`
}

func turn(prompt string) string {
	said, _ := os.ReadFile(prompts)
	_ = os.WriteFile(prompts, append(said, prompt+"\n"...), 0o600) // a sandbox may have no such folder
	if steps := directive.FindAllStringSubmatch(prompt, -1); steps != nil {
		script = steps
	}
	for _, step := range script {
		number, _ := strconv.Atoi(step[2])
		switch arg := step[2]; step[1] {
		case "RUN":
			call("execute", "command", arg, exec.Command("sh", "-c", arg))
		case "EDIT":
			call("edit", "path", arg, exec.Command("touch", arg))
		case "SAY":
			text, _ := strconv.Unquote(`"` + arg + `"`)
			chunk("agent_message", text)
		case "PRINT":
			fmt.Println(arg)
		case "FLOOD":
			for range number {
				chunk("agent_thought", "hm")
			}
		case "WAIT":
			for receive().Method != "session/cancel" {
				continue
			}
			return `"result":{"stopReason":"cancelled"}`
		case "FAIL":
			return fmt.Sprintf(`"error":{"code":-32603,"message":"Internal error","data":{"details":%s}}`, quote(arg))
		case "EXIT":
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(number)
		}
	}
	return `"result":{"stopReason":"end_turn","usage":{"inputTokens":100,"outputTokens":10,"totalTokens":110}}`
}

// call asks unless it is in the mode that it starts in. No option is where a client might expect it.
func call(kind, key, value string, cmd *exec.Cmd) {
	calls++
	update(`"sessionUpdate":"tool_call","toolCallId":"%d","title":"A tool","kind":%q,"rawInput":{%q:%s}`, calls, kind, key, quote(value))
	choice := "c"
	if mode != "yolo" {
		send(`"id":%d,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"%[1]d"},"options":[`+
			`{"optionId":"a","name":"Never","kind":"reject_always"},{"optionId":"b","name":"Always","kind":"allow_always"},`+
			`{"optionId":"c","name":"Once","kind":"allow_once"},{"optionId":"d","name":"No","kind":"reject_once"}]}`, calls)
		m := receive()
		for m.Method != "" {
			m = receive()
		}
		choice = m.Result.Outcome.OptionID
	}
	output := []byte("not run, after option " + choice)
	if choice == "c" {
		output, _ = cmd.CombinedOutput() // the output says what went wrong
	}
	update(`"sessionUpdate":"tool_call_update","toolCallId":"%d","status":"completed",`+
		`"content":[{"type":"content","content":{"type":"text","text":%s}}]`, calls, quote(strings.TrimSpace(string(output))))
}
