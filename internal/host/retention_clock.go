package host

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

const (
	// maxClockJump is the longest step forward that is trusted at once.
	maxClockJump = 24 * time.Hour
	// clockJumpGracePeriod is how long the time after a longer step must persist before anything is deleted by it.
	clockJumpGracePeriod = time.Hour
)

// retentionClock is the time by which sessions and points expire. After a long step forward it pauses, since a wrong
// clock cannot be distinguished from a long sleep, and a deletion cannot be undone.
type retentionClock struct {
	// file stores trustedTime to within clockJumpGracePeriod, so that a restart does not make a step trusted.
	file string
	log  logr.Logger

	mu                                     sync.Mutex
	trustedTime, savedTime, jumpDetectedAt time.Time
}

// load starts from the time that earlier runs trusted. If file exists but cannot be parsed, no time is trusted.
func (c *retentionClock) load(file string, log logr.Logger, now time.Time) {
	c.file, c.log = file, log
	if text, err := os.ReadFile(file); errors.Is(err, fs.ErrNotExist) {
		c.trustedTime = now
	} else if c.savedTime.UnmarshalText(text) == nil {
		c.trustedTime = c.savedTime
	}
	c.advance(now)
}

// advance records the system's time now, and returns the time to use for expiry.
func (c *retentionClock) advance(now time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now = now.Round(0) // the monotonic reading would hide a jump
	switch sinceJump := now.Sub(c.jumpDetectedAt); {
	case now.Sub(c.trustedTime) <= maxClockJump, sinceJump >= clockJumpGracePeriod && sinceJump <= maxClockJump:
		c.trustedTime, c.jumpDetectedAt = now, time.Time{}
	case sinceJump < 0 || sinceJump > maxClockJump:
		c.jumpDetectedAt = now
		c.log.Info("The clock has moved by over a day: nothing more expires for an hour, in case it is wrong", "from", c.trustedTime, "to", now)
	}
	if c.trustedTime.Sub(c.savedTime).Abs() >= clockJumpGracePeriod && os.WriteFile(c.file, []byte(c.trustedTime.Format(time.RFC3339)), 0o600) == nil {
		c.savedTime = c.trustedTime
	}
	return c.trustedTime
}
