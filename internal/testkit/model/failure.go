package model

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

func sendError(w http.ResponseWriter, status int, members string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{%s}}`+"\n", members)
}

// sendLimit answers as each API does when the user's allowance is spent.
func sendLimit(w http.ResponseWriter, path string, wait time.Duration) {
	seconds := strconv.Itoa(int(wait.Seconds()))
	resetsAt := strconv.FormatInt(time.Now().Add(wait).Unix(), 10)
	var members string
	switch {
	case strings.HasSuffix(path, "/messages"):
		// Claude Code reads these headers only when it is logged in with a subscription.
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", resetsAt)
		w.Header().Set("Retry-After", seconds)
		members = `"type":"rate_limit_error","message":"Usage limit reached"`
	case strings.HasSuffix(path, "/responses"):
		members = `"type":"usage_limit_reached","message":"Usage limit reached","plan_type":"pro","resets_at":` +
			resetsAt
	case strings.HasSuffix(path, "/chat/completions"):
		w.Header().Set("Retry-After", seconds)
		members = `"type":"rate_limit_error","message":"Usage limit reached"`
	default:
		members = `"code":429,"status":"RESOURCE_EXHAUSTED","message":"Usage limit reached","details":[` +
			`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"` + seconds + `s"}]`
	}
	sendError(w, http.StatusTooManyRequests, members)
}
