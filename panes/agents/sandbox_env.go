package agents

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// LoginVariables returns patterns for the variables with which the agent logs in to its model.
func LoginVariables(agent string) (patterns []string) {
	anthropic, openAI := []string{"ANTHROPIC_*"}, []string{"OPENAI_*", "AZURE_OPENAI_*"}
	google := []string{"GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"}
	switch agent {
	case "claude":
		patterns = append(anthropic, "CLAUDE_CODE_*", "AWS_BEARER_TOKEN_BEDROCK")
	case "codex":
		patterns = append(openAI, "CODEX_*")
	case "gemini":
		patterns = google
	case "copilot", "kimi":
		patterns = []string{strings.ToUpper(agent) + "_*"}
	case "qwen":
		patterns = append(openAI, "DASHSCOPE_API_KEY")
	case "pi", "opencode", "kilo", "cline":
		patterns = slices.Concat(anthropic, openAI, google, []string{
			strings.ToUpper(agent) + "_*", "OPENROUTER_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY", "DEEPSEEK_API_KEY",
			"CEREBRAS_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
		})
	}
	namesKey := regexp.MustCompile(`(?:env_key|envKey|apiKey)"?\s*[:=]\s*["'](?:\{env:|\$\{?)?(\w+)`) // of another provider
	for _, file := range footprintOf(agent).urlSettings {
		content, _ := os.ReadFile(file)
		for _, match := range namesKey.FindAllSubmatch(content, -1) {
			patterns = append(patterns, string(match[1]))
		}
	}
	return patterns
}
