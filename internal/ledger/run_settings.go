package ledger

// A SettingsFile is the text that a settings file had.
type SettingsFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// RunSettings are the settings that a watching run works with, for its hosts and its checks to read too.
type RunSettings struct {
	UserFile string         `json:"user_file"`
	Seen     []SettingsFile `json:"seen"`     // the files when the run last judged them; empty if it could not read them
	Good     []SettingsFile `json:"good"`     // when they last had no mistake
	Approved *string        `json:"approved"` // the project's file when it last had no command to approve
}

// TryRunSettings takes the lock of the one process that saves RunSettings. It may return ErrLocked.
func (l *Ledger) TryRunSettings() (*Lock, error) { return tryLock(l.path("settings.lock")) }

// SaveRunSettings needs the lock of TryRunSettings.
func (l *Ledger) SaveRunSettings(kept RunSettings) error {
	return publishJSON(l.path("settings.json"), kept)
}

// RunSettings returns nil unless a run that keeps them is alive.
func (l *Ledger) RunSettings() *RunSettings {
	if !isLocked(l.path("settings.lock")) {
		return nil
	}
	return readOrZero[*RunSettings](l.path("settings.json"))
}
