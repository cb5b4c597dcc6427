package apiserver

import (
	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	"k8s.io/apiserver/pkg/server"

	"wardcouncil.io/ward/api/v1alpha1"
)

// completeDiscovery serves the parts of discovery that a cluster's other servers would.
func completeDiscovery(api *server.GenericAPIServer, addresses discovery.Addresses) {
	// Older clients read the plain list of groups, which upstream does not add CRDs to.
	version := metav1.GroupVersionForDiscovery{GroupVersion: v1alpha1.GroupVersion.String(), Version: v1alpha1.GroupVersion.Version}
	api.DiscoveryGroupManager.AddGroup(metav1.APIGroup{
		Name:             v1alpha1.GroupVersion.Group,
		Versions:         []metav1.GroupVersionForDiscovery{version},
		PreferredVersion: version,
	})

	// kubectl cannot apply a `kind: List` unless core v1 exists, though it may be empty.
	core := api.AggregatedLegacyDiscoveryGroupManager
	core.AddGroupVersion("", discoveryv2.APIVersionDiscovery{Version: "v1", Freshness: discoveryv2.DiscoveryFreshnessCurrent})
	root := discovery.NewLegacyRootAPIHandler(addresses, api.Serializer, "/api")
	none := discovery.APIResourceListerFunc(func() []metav1.APIResource { return []metav1.APIResource{} })
	api.Handler.NonGoRestfulMux.Handle("/api", aggregated.WrapAggregatedDiscoveryToHandler(root, core, nil))
	api.Handler.NonGoRestfulMux.Handle("/api/v1", discovery.NewAPIVersionHandler(api.Serializer, schema.GroupVersion{Version: "v1"}, none))
}
