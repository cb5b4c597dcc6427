package restore

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/git"
)

// The sample has a truncated line between its two blob IDs.
func TestCredentialBlobsSampleStillLoads(t *testing.T) {
	expected := map[git.ObjectID]bool{
		git.ParseObjectID("e529835d03c5c85029fd0508764175e58a20b339"): true,
		git.ParseObjectID("e78211be01c261acf3a258f1aa9ed092a346f5bf"): true,
	}
	assert.Equal(t, expected, loadCredentialBlobs("../../test/formats/testdata/"+credentialBlobsFile).ids)
}
