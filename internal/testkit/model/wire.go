package model

import (
	"encoding/json"
	"fmt"
	"net/http"
)

func quote(s string) string {
	b, _ := json.Marshal(s) // a string always marshals
	return string(b)
}

func whole(w http.ResponseWriter, document string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintln(w, document)
}

func data(w http.ResponseWriter, document string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", document)
}

// event sends an object whose members follow its type.
func event(w http.ResponseWriter, name, members string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\n", name)
	data(w, fmt.Sprintf(`{"type":%q%s}`, name, members))
}

func (r reply) arguments() string {
	switch {
	case r.verb == "BACKGROUND":
		return fmt.Sprintf(`{"command":%s,"run_in_background":true}`, quote(r.command))
	case r.tool != "exec" && r.tool != "exec_command":
		return fmt.Sprintf(`{"command":%s,"description":"Run the scripted command"}`, quote(r.command))
	case r.verb == "ESCALATE":
		return fmt.Sprintf(`{"cmd":%s,"sandbox_permissions":"require_escalated","justification":"May I?"}`, quote(r.command))
	}
	return fmt.Sprintf(`{"cmd":%s}`, quote(r.command))
}

func anthropic(w http.ResponseWriter, r reply, stream bool) {
	message := func(content, stop string) string {
		return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,`+
			`"usage":{"input_tokens":100,"output_tokens":10}}`, r.id, quote(r.model), content, stop)
	}
	if !stream {
		whole(w, message(`{"type":"text","text":`+quote(r.text)+`}`, `"end_turn"`))
		return
	}
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(r.text)+`}`, "end_turn"
	if r.command != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, r.id, r.tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(r.arguments())+`}`, "tool_use"
	}
	event(w, "message_start", `,"message":`+message("", "null"))
	event(w, "content_block_start", `,"index":0,"content_block":`+block)
	event(w, "content_block_delta", `,"index":0,"delta":`+delta)
	event(w, "content_block_stop", `,"index":0`)
	event(w, "message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":10}`)
	event(w, "message_stop", "")
}

func responses(w http.ResponseWriter, r reply) {
	item := fmt.Sprintf(`{"type":"message","id":"msg_%s","role":"assistant","content":[{"type":"output_text","text":%s}]}`, r.id, quote(r.text))
	switch r.tool {
	case "exec": // Codex's code mode: the call is JavaScript
		item = fmt.Sprintf(`{"type":"custom_tool_call","id":"ctc_%s","call_id":"call_%[1]s","name":"exec","input":%s}`,
			r.id, quote("text(await tools.exec_command("+r.arguments()+"))"))
	case "exec_command":
		item = fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":"call_%[1]s","name":"exec_command","arguments":%s}`,
			r.id, quote(r.arguments()))
	}
	event(w, "response.created", `,"response":{"id":"resp_`+r.id+`"}`)
	event(w, "response.output_item.done", `,"output_index":0,"item":`+item)
	event(w, "response.completed", `,"response":{"id":"resp_`+r.id+`","usage":{"input_tokens":100,"output_tokens":10,"total_tokens":110}}`)
}

func chat(w http.ResponseWriter, r reply) {
	delta, stop := `"content":`+quote(r.text), "stop"
	if r.command != "" {
		delta, stop = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%s","type":"function","function":{"name":%q,"arguments":%s}}]`,
			r.id, r.tool, quote(r.arguments())), "tool_calls"
	}
	head := fmt.Sprintf(`{"id":"chat_%s","object":"chat.completion.chunk","model":%s,`, r.id, quote(r.model))
	data(w, head+`"choices":[{"index":0,"delta":{"role":"assistant",`+delta+`}}]}`)
	data(w, head+`"choices":[{"index":0,"delta":{},"finish_reason":"`+stop+`"}],"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}}`)
	data(w, "[DONE]")
}

func gemini(r reply) string {
	part := `{"text":` + quote(r.text) + `}`
	if r.command != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, r.tool, r.arguments())
	}
	return `{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":10,"totalTokenCount":110}}`
}
