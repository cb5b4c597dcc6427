package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/test/testapi"
)

func formatManifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: wardcouncil.io/v1alpha1\nkind: %s\nmetadata: {name: %s, namespace: default}\nspec: %s\n", kind, name, spec)
}

func TestReadMatchesServerValidation(t *testing.T) {
	api, err := client.New(testapi.Start(t), client.Options{Scheme: manifest.Scheme, DryRun: new(true), FieldValidation: "Strict"})
	require.NoError(t, err)

	for _, c := range []struct{ kind, name, spec, expectedError string }{
		{"Advisor", "bare", "", ""},
		{"Advisor", "null-field", "{model: null, maxTurns: null}", ""},
		{"Advisor", "yaml-boolean", "{suspend: yes}", ""},
		{"Advisor", "evaluator", "{mode: evaluate, evaluator: {evaluateOn: []}}", ""},
		{"Advisor", "rules", "{}", "the name rules is reserved"},
		{"Advisor", "Bad_Name", "{}", "lowercase RFC 1123 subdomain"},
		{"Advisor", "typo", "{maxturns: 3}", "spec.maxturns"},
		{"Advisor", "too-many", "{maxTurns: 11}", "should be less than or equal to 10"},
		{"Advisor", "text", "{maxTurns: many}", "must be of type integer"},
		{"Advisor", "mode", "{mode: loud}", `supported values: "advise", "shadow", "evaluate"`},
		{"Advisor", "needs-mode", "{evaluator: {}}", "evaluator needs mode: evaluate"},
		{"Model", "relay", "{provider: agent}", ""},
		{"Model", "priced", "{provider: openai, model: m, timeout: 1m30s, prices: {input: 1, output: 0.5}}", ""},
		{"Model", "no-provider", "{model: m}", "spec.provider: Required value"},
		{"Model", "no-model", "{provider: openai}", "model is required for provider openai and anthropic"},
		{"Model", "relay-key", "{provider: agent, apiKey: {env: KEY}}", "remove baseURL, apiKey and headers"},
		{"Model", "login-url", "{provider: claude-cli, baseURL: 'http://127.0.0.1:1'}", "remove baseURL, apiKey and headers"},
		{"Model", "wrong-api", "{provider: anthropic, model: m, api: responses}", "api needs provider: openai"},
		{"Model", "gateway-header", "{provider: openai, model: m, headers: [{name: Helicone-Auth, value: made-up}]}", "use valueFrom"},
		{"Model", "secret-header", "{provider: openai, model: m, headers: [{name: X-Api-Key, value: made-up}]}", "use valueFrom"},
		{"Model", "empty-header", "{provider: openai, model: m, headers: [{name: X-Team}]}", "set exactly one of value and valueFrom"},
		{"MemoryEngine", "key-command", "{qdrant: {address: '127.0.0.1:1', apiKey: {command: [print-key]}}}", "command is supported only in a Model"},
		{"Model", "two-keys", "{provider: openai, model: m, apiKey: {env: KEY, file: /key}}", "set exactly one of"},
		{"Model", "pasted", "{provider: openai, model: m, apiKey: {env: not-a-name}}", "not the key itself"},
		{"Model", "login", "{provider: openai, model: m, baseURL: 'https://a:b@example.com'}", "without credentials"},
		{"Model", "quick", "{provider: agent, timeout: 10ms}", "must be from 1s to 30m"},
		{"Council", "default", "{}", ""},
		{"Council", "default", "{enabled: false, delivery: {interrupt: []}}", ""},
		{"Council", "other", "{}", "a Council must be named default"},
		{"Council", "default", "{retention: 14d}", "spec.retention"},
		{"Council", "default", "{retention: 60}", "spec.retention"},
		{"Council", "default", "{retention: 999999h999999h999999h}", "spec.retention"},
		{"Council", "default", "{delivery: {interrupt: [nit, nit]}}", "Duplicate value"},
		{"Workspace", "shop", "{host: h, path: /shop, enable: [a]}", ""},
		{"Workspace", "both", "{host: h, path: /shop, enable: [a], disable: [a]}", "both enable and disable"},
		{"Session", "one", "{workspace: shop, host: h, agent: dsh, id: '1'}", ""},
		{"Session", "no-id", "{workspace: shop, host: h, agent: dsh}", "spec.id: Required value"},
	} {
		t.Run(c.kind+" "+c.name, func(t *testing.T) {
			text := formatManifest(c.kind, c.name, c.spec)
			resources, offlineErr := manifest.Read(strings.NewReader(text), "-")
			sent := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte(text), sent))
			serverErr := api.Create(t.Context(), sent)
			if c.expectedError != "" {
				assert.ErrorContains(t, offlineErr, c.expectedError)
				assert.ErrorContains(t, serverErr, c.expectedError)
				return
			}
			require.NoError(t, offlineErr)
			require.NoError(t, serverErr)

			// The typed forms of a create, an apply and an offline load are all the same.
			applied := resources[0].Written
			require.NoError(t, api.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test")))
			for _, stored := range []*unstructured.Unstructured{sent, applied} {
				typed, err := manifest.Scheme.New(stored.GroupVersionKind())
				require.NoError(t, err)
				require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, typed))
				assert.Equal(t, getSpec(t, typed), getSpec(t, resources[0].Object))
			}
		})
	}
}

func getSpec(t *testing.T, obj runtime.Object) any {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	require.NoError(t, err)
	return fields["spec"]
}

// One stored duration that Go cannot parse would break every list of its kind. The pattern alone does not reject an
// overflow.
func TestCRDsValidateEveryDurationWithCEL(t *testing.T) {
	durations := 0
	var walk func(path string, schema apiextensionsv1.JSONSchemaProps)
	walk = func(path string, schema apiextensionsv1.JSONSchemaProps) {
		if strings.Contains(schema.Pattern, "(ms|s|m|h)") {
			durations++
			assert.Contains(t, fmt.Sprint(schema.XValidations), "duration(self)", path)
		}
		for name, property := range schema.Properties {
			walk(path+"."+name, property)
		}
		if schema.Items != nil {
			walk(path+"[]", *schema.Items.Schema)
		}
	}
	for _, crd := range manifest.ListCRDs() {
		walk(crd.Name, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
	assert.Positive(t, durations)
}
