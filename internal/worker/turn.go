package worker

// HasEndedTurn reports whether the host has recorded the end of an interactive agent's latest turn.
func (w *Facts) HasEndedTurn() bool {
	return w.WaitsForPerson() && w.Launch.TurnEndedAt.After(latest(w.Launch.Since, w.Current().OpenedAt))
}

// IsPersonsTurn reports whether an interactive agent has ended its turn with no report, and nobody is at its pane. The
// worker is then blocked.
func (w *Facts) IsPersonsTurn() bool {
	return w.HasEndedTurn() && !w.Launch.Attended && w.Final() == nil && !w.Closed() && !w.Unreachable && w.Stall() == nil
}

// TurnIsNews reports whether it is the person's turn, and they do not know: the agent has had a prompt, and nobody has
// been at its pane since it finished.
func (w *Facts) TurnIsNews() bool {
	return w.IsPersonsTurn() && !w.Current().Blank && !w.Launch.PersonAt.After(w.Launch.Since)
}

// BlockedReason says why a worker is blocked, as words that follow its name. It is empty if the worker reported blocked,
// since its note then says why.
func (w *Facts) BlockedReason() string {
	switch {
	case w.Plan() != nil:
		return w.Plan().Reason()
	case !w.IsPersonsTurn():
		return ""
	case w.Current().Blank:
		return "waits for your prompt"
	}
	return "ended its turn, and waits for you"
}
