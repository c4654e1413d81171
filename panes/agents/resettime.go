package agents

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
)

var (
	// As in "resets 3pm (Europe/Paris)", "resets Dec 28, 3:30pm" and "try again at Dec 28th, 2026 1:33 PM".
	resetClock = text.Pattern(`(?i)\b(?:resets(?: at)?|try again at|automatically at) ` +
		`(?:([a-z]{3} \d{1,2})(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` + // day and year
		`(\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`) // hour, minute, half of the day and zone
	// As in "retrying in 1h 59m" and "Try again in ~53 min".
	resetDelay = text.Pattern(`(?i)\b(?:resets?|retry|retrying|try again) (?:in|after) ~?((?:[\d.]+ ?[a-z]+ ?)+)`)
	delayPart  = text.Pattern(`([\d.]+) ?(ms|[wdhms])`)
)

// resetTime returns the time at which an agent's message says that its limit ends, or the zero time.
// A time of day with no zone is taken in the zone of now.
func resetTime(message string, now time.Time) time.Time {
	message = strings.Join(strings.Fields(message), " ")
	if match := resetClock().FindStringSubmatch(message); match != nil {
		return nextClockTime(match, now)
	}
	match := resetDelay().FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	units := map[string]time.Duration{
		"w": 7 * 24 * time.Hour, "d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second,
		"ms": time.Millisecond,
	}
	var delay time.Duration
	for _, part := range delayPart().FindAllStringSubmatch(strings.ToLower(match[1]), -1) {
		count, _ := strconv.ParseFloat(part[1], 64) // a malformed number counts as none
		delay += time.Duration(count * float64(units[part[2]]))
	}
	if delay <= 0 {
		return time.Time{}
	}
	return now.Add(delay).Round(time.Second)
}

// nextClockTime returns the time that a match of resetClock names.
func nextClockTime(match []string, now time.Time) time.Time {
	day, year, hour, minute, half, zone := match[1], match[2], match[3], match[4], match[5], match[6]
	clock, err := time.Parse("3:04pm", hour+":"+cmp.Or(minute, "00")+strings.ToLower(half))
	if err != nil {
		return time.Time{}
	}
	if location, err := time.LoadLocation(zone); zone != "" && err == nil {
		now = now.In(location)
	}
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
	}
	if day == "" {
		// The seconds are not shown, so a limit that is about to end can name a minute that has begun.
		const justPassed = 5 * time.Minute
		if today := on(now.Date()); now.Sub(today) < justPassed {
			return today
		}
		return on(now.Year(), now.Month(), now.Day()+1)
	}
	date, err := time.Parse("Jan 2", day)
	if err != nil {
		return time.Time{}
	}
	if shownYear, err := strconv.Atoi(year); err == nil {
		return on(shownYear, date.Month(), date.Day())
	}
	if thisYear := on(now.Year(), date.Month(), date.Day()); now.Sub(thisYear) < 24*time.Hour {
		return thisYear
	}
	return on(now.Year()+1, date.Month(), date.Day())
}
