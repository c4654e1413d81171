package mcp

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestALongCallSendsProgressUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent []float64
		stop := keepAlive(t.Context(), func(p *sdk.ProgressNotificationParams) { sent = append(sent, p.Progress) })
		time.Sleep(35 * time.Second)
		stop()
		time.Sleep(time.Minute)
		if !slices.Equal(sent, []float64{10, 20, 30}) {
			t.Errorf("sent %v", sent)
		}
	})
}
