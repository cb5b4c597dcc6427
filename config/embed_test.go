package config

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestKustomizationListsEveryCRD(t *testing.T) {
	text, err := os.ReadFile("crd/kustomization.yaml")
	require.NoError(t, err)
	var kustomization struct{ Resources []string }
	require.NoError(t, yaml.Unmarshal(text, &kustomization))

	directory, err := fs.Sub(CRDs, "crd")
	require.NoError(t, err)
	files, err := fs.Glob(directory, "*")
	require.NoError(t, err)
	require.ElementsMatch(t, files, kustomization.Resources)
}
