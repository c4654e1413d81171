package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

func quote(s string) string {
	b, _ := json.Marshal(s) // a string always marshals
	return string(b)
}

func sendJSON(w http.ResponseWriter, document string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintln(w, document)
}

func sendData(w http.ResponseWriter, document string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", document)
}

// sendEvent sends an object whose members follow its type.
func sendEvent(w http.ResponseWriter, name, members string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\n", name)
	sendData(w, fmt.Sprintf(`{"type":%q%s}`, name, members))
}

// send answers in the API that the request's path names.
func (r reply) send(w http.ResponseWriter, path string, stream bool) {
	switch {
	case r.limit != 0:
		sendLimit(w, path, r.limit)
	case r.status != 0:
		sendError(w, r.status, fmt.Sprintf(`"type":"invalid_request_error","code":%d,"message":"scripted failure"`,
			r.status))
	case strings.HasSuffix(path, "/messages"):
		anthropic(w, r, stream)
	case strings.HasSuffix(path, "/responses"):
		responses(w, r)
	case strings.HasSuffix(path, "/chat/completions"):
		chat(w, r)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		sendData(w, gemini(r))
	case strings.HasSuffix(path, ":generateContent"):
		sendJSON(w, gemini(r))
	default:
		http.Error(w, "not a model request", http.StatusNotFound)
	}
}

func anthropic(w http.ResponseWriter, r reply, stream bool) {
	message := func(content, stop string) string {
		return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[%s],`+
			`"stop_reason":%s,"usage":{"input_tokens":100,"output_tokens":10}}`, r.id, quote(r.model), content, stop)
	}
	if !stream {
		sendJSON(w, message(`{"type":"text","text":`+quote(r.text)+`}`, `"end_turn"`))
		return
	}
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(r.text)+`}`, "end_turn"
	if r.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, r.id, r.tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(r.arguments)+`}`, "tool_use"
	}
	sendEvent(w, "message_start", `,"message":`+message("", "null"))
	sendEvent(w, "content_block_start", `,"index":0,"content_block":`+block)
	sendEvent(w, "content_block_delta", `,"index":0,"delta":`+delta)
	sendEvent(w, "content_block_stop", `,"index":0`)
	sendEvent(w, "message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":10}`)
	sendEvent(w, "message_stop", "")
}

func responses(w http.ResponseWriter, r reply) {
	item := fmt.Sprintf(`{"type":"message","id":"msg_%s","role":"assistant",`+
		`"content":[{"type":"output_text","text":%s}]}`, r.id, quote(r.text))
	switch r.tool {
	case "exec": // Codex's code mode: the call is JavaScript
		item = fmt.Sprintf(`{"type":"custom_tool_call","id":"ctc_%s","call_id":"call_%[1]s","name":"exec","input":%s}`,
			r.id, quote(r.arguments))
	case "exec_command":
		item = fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":"call_%[1]s",`+
			`"name":"exec_command","arguments":%s}`,
			r.id, quote(r.arguments))
	}
	sendEvent(w, "response.created", `,"response":{"id":"resp_`+r.id+`"}`)
	sendEvent(w, "response.output_item.done", `,"output_index":0,"item":`+item)
	sendEvent(w, "response.completed", `,"response":{"id":"resp_`+r.id+`",`+
		`"usage":{"input_tokens":100,"output_tokens":10,"total_tokens":110}}`)
}

func chat(w http.ResponseWriter, r reply) {
	delta, stop := `"content":`+quote(r.text), "stop"
	if r.tool != "" {
		delta, stop = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%s","type":"function",`+
			`"function":{"name":%q,"arguments":%s}}]`,
			r.id, r.tool, quote(r.arguments)), "tool_calls"
	}
	head := fmt.Sprintf(`{"id":"chat_%s","object":"chat.completion.chunk","model":%s,`, r.id, quote(r.model))
	sendData(w, head+`"choices":[{"index":0,"delta":{"role":"assistant",`+delta+`}}]}`)
	sendData(w, head+`"choices":[{"index":0,"delta":{},"finish_reason":"`+stop+`"}],`+
		`"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}}`)
	sendData(w, "[DONE]")
}

func gemini(r reply) string {
	part := `{"text":` + quote(r.text) + `}`
	if r.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, r.tool, r.arguments)
	}
	return `{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":10,"totalTokenCount":110}}`
}
