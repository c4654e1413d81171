package worker

// KeptSettings are the settings that choose a worker's commands, as they were at dispatch. Spec has setup and teardown.
type KeptSettings struct {
	Branch  string                    `json:"branch"` // of the main checkout, or its commit if it had none
	OnEvent string                    `json:"on_event,omitempty"`
	Agents  map[string]AgentSettings  `json:"agents,omitempty"` // has the worker's own agent, even if that is empty
	Weights map[Weight]WeightSettings `json:"weights,omitempty"`
}

// AgentSettings define a profile, or adjust a built-in one where they are not empty.
type AgentSettings struct {
	Command []string `json:"command,omitempty"`
	Resume  []string `json:"resume,omitempty"`
	Ready   string   `json:"ready,omitempty"` // the patterns are valid regular expressions
	Busy    string   `json:"busy,omitempty"`
	Dialog  string   `json:"dialog,omitempty"`
}

// WeightSettings say who takes the briefs of a weight.
type WeightSettings struct {
	Agent   string   `json:"agent,omitempty"`
	Model   string   `json:"model,omitempty"`
	Command []string `json:"command,omitempty"` // instead of an agent
}
