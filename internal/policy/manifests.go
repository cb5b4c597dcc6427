package policy

import (
	"errors"
	"fmt"

	"k8s.io/utils/lru"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/manifest"
)

const (
	// maxProjectAdvisors is the limit of WorkspaceStatus.ProjectAdvisors.
	maxProjectAdvisors = 25
	maxCachedVersions  = 128
)

// manifests is one parsed version of a project's files. It is shared between callers, which must not modify it.
type manifests struct {
	digest   string
	policies []declaredPolicy
	advisors []v1alpha1.ProjectAdvisor
	skills   []v1alpha1.Skill
	// err describes the documents that are invalid. The fields above hold the others.
	err error
}

// declaredPolicy is a Policy and the file that declares it, which is empty for one in the API.
type declaredPolicy struct {
	*v1alpha1.Policy
	file string
}

// manifestCache maps a digest to its *manifests.
var manifestCache = lru.New(maxCachedVersions)

// parseManifests parses files, unless it has recently parsed the same content.
func parseManifests(files map[string]string) *manifests {
	digest := computeDigest(files)
	if cached, found := manifestCache.Get(digest); found {
		return cached.(*manifests)
	}
	parsed := &manifests{digest: digest}
	resources, err := manifest.Parse(files)
	errs := []error{err}
	for _, resource := range resources {
		errs = append(errs, parsed.addResource(resource))
	}
	parsed.err = errors.Join(errs...)
	manifestCache.Add(digest, parsed)
	return parsed
}

func (m *manifests) addResource(resource manifest.Resource) error {
	if resource.Object.GetNamespace() != "default" {
		return resource.NewError("metadata.namespace", "must not be set in a repository")
	}
	switch object := resource.Object.(type) {
	case *v1alpha1.Policy:
		m.policies = append(m.policies, declaredPolicy{object, resource.File()})
		return Validate(&object.Spec, resource.NewError)
	case *v1alpha1.Advisor:
		if _, err := catalog.FindPreset(object.Spec.Preset); object.Spec.Preset != "" && err != nil {
			return resource.NewError("spec.preset", err.Error())
		}
		if object.Spec.Required {
			return resource.NewError("spec.required", "must not be set in a repository: apply a required Advisor to the API")
		}
		if len(m.advisors) == maxProjectAdvisors {
			return resource.NewError("", fmt.Sprintf("a repository may declare at most %d Advisors", maxProjectAdvisors))
		}
		m.advisors = append(m.advisors, v1alpha1.ProjectAdvisor{Name: object.Name, Spec: object.Spec})
		return nil
	case *v1alpha1.Skill:
		m.skills = append(m.skills, *object)
		return nil
	default:
		return resource.NewError("kind", "a repository may declare only Policies, Advisors and Skills: use `ward apply` for other kinds")
	}
}

// ListDeclarations returns the checks and the names of the Advisors in files, whatever their scope.
func ListDeclarations(files map[string]string) (checks []Check, advisors []string) {
	version := parseManifests(files)
	for _, policy := range version.policies {
		checks = append(checks, ListChecks(policy.Policy, policy.file)...)
	}
	for _, advisor := range version.advisors {
		advisors = append(advisors, advisor.Name)
	}
	return checks, advisors
}
