package ledger

// A SettingsFile is the text that a settings file had.
type SettingsFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// KeptSettings are the settings that a watching run works with, for its hosts and its checks to read too.
type KeptSettings struct {
	UserFile string         `json:"user_file"`
	Seen     []SettingsFile `json:"seen"`     // the files when the run last judged them; empty if it could not read them
	Good     []SettingsFile `json:"good"`     // when they last had no mistake
	Approved *string        `json:"approved"` // the project's file when it last had no command to approve
}

// TryKeepSettings takes the lock of the one process that saves KeptSettings. It may return ErrLocked.
func (l *Ledger) TryKeepSettings() (*Lock, error) { return tryLock(l.path("settings.lock")) }

// SaveKeptSettings needs the lock of TryKeepSettings.
func (l *Ledger) SaveKeptSettings(kept KeptSettings) error {
	return publishJSON(l.path("settings.json"), kept)
}

// KeptSettings returns nil unless a run that keeps them is alive.
func (l *Ledger) KeptSettings() *KeptSettings {
	if !isLocked(l.path("settings.lock")) {
		return nil
	}
	return readOrZero[*KeptSettings](l.path("settings.json"))
}
