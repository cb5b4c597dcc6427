package points

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/manifest"
)

func TestSweepEvictsUnusedDirectory(t *testing.T) {
	now := time.Now()
	registry := NewRegistry(Options{
		Home: home.Dir(t.TempDir()), Log: logr.Discard(), Now: func() time.Time { return now },
		GetPolicy:    func() (v1alpha1.RestorePointPolicy, bool) { return manifest.GetDefaultCouncil().RestorePoints, true },
		ListTrackers: func() []*Tracker { return nil },
	})
	defer registry.Close()
	registry.GetPointsStatus(t.TempDir())
	for _, expectedCount := range []int{1, 0} {
		registry.Sweep()
		registry.WaitForJobs()
		assert.Len(t, registry.listDirectories(), expectedCount)
		now = now.Add(2 * idleTimeout)
	}
}
