package land

import (
	"testing"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/link"
)

func TestAMachineThatIsAwayDoesNotStopASync(t *testing.T) {
	equal(t, StopsSync(link.Unreachable("big", "it does not answer")), false)
	equal(t, StopsSync(apperr.Errorf("GitHub does not answer").WithKind(apperr.Retry)), true)
}
