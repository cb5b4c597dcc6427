package apiserver

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	extensionsoptions "k8s.io/apiextensions-apiserver/pkg/cmd/server/options"
	generatedopenapi "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/apiserver/pkg/util/webhook"
	basecompatibility "k8s.io/component-base/compatibility"
)

// newAPI configures the server manually, since the upstream options require a cluster to delegate to.
func newAPI(halted context.Context, e *endpoint, etcdURL string) (*extensions.CustomResourceDefinitions, error) {
	certificate, err := dynamiccertificates.NewStaticCertKeyContent("ward", e.cert, e.key)
	if err != nil {
		return nil, err
	}
	generic := server.NewRecommendedConfig(extensions.Codecs)
	generic.SecureServing = &server.SecureServingInfo{Listener: e.listener, Cert: certificate}
	generic.ExternalAddress = e.listener.Addr().String()
	generic.LoopbackClientConfig = e.buildClientConfig()
	generic.Authentication.Authenticator = bearertoken.New(newTokenAuthenticator(e.token))
	generic.Authorization.Authorizer = authorizerfactory.NewPrivilegedGroups(user.SystemPrivilegedGroup)
	generic.EffectiveVersion = embeddedVersion{compatibility.DefaultBuildEffectiveVersion()}
	generic.FeatureGate = feature.DefaultFeatureGate
	generic.MergedResourceConfig = extensions.DefaultAPIResourceConfigSource()
	generic.EnableProfiling = false
	generic.BuildHandlerChainFunc = func(api http.Handler, config *server.Config) http.Handler {
		return server.DefaultBuildHandlerChain(rejectWhenHalted(halted, api), config)
	}
	// Without it, an open watch delays shutdown by a minute.
	generic.ShutdownWatchTerminationGracePeriod = 2 * time.Second

	// kubectl needs the kinds' schemas, and upstream publishes them only when both versions are configured.
	namer := openapi.NewDefinitionNamer(extensions.Scheme)
	generic.OpenAPIConfig = server.DefaultOpenAPIConfig(generatedopenapi.GetOpenAPIDefinitions, namer)
	generic.OpenAPIV3Config = server.DefaultOpenAPIV3Config(generatedopenapi.GetOpenAPIDefinitions, namer)

	codec := extensions.Codecs.LegacyCodec(apiextensionsv1.SchemeGroupVersion)
	storage := options.NewEtcdOptions(storagebackend.NewDefaultConfig("/registry", codec))
	storage.StorageConfig.Transport.ServerList = []string{etcdURL}
	// No collector runs here, so nothing would remove the finalizer of a foreground deletion.
	storage.EnableGarbageCollection = false
	// The watch cache would keep every object and its recent versions decoded in memory. There are too few watchers to benefit.
	storage.EnableWatchCache = false
	// The etcd database never shrinks and is mapped into memory, so old revisions must be compacted often.
	storage.StorageConfig.CompactionInterval = time.Minute
	if err := storage.ApplyTo(&generic.Config); err != nil {
		return nil, err
	}

	config := (&extensions.Config{GenericConfig: generic, ExtraConfig: extensions.ExtraConfig{
		CRDRESTOptionsGetter: extensionsoptions.NewCRDRESTOptionsGetter(*storage, generic.ResourceTransformers, generic.StorageObjectCountTracker),
		ServiceResolver:      noServices{},
		AuthResolverWrapper:  func(r webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver { return r },
		MasterCount:          1,
	}}).Complete()
	// Complete leaves discovery to an aggregator, and there is none.
	config.GenericConfig.EnableDiscovery = true
	api, err := config.New(server.NewEmptyDelegate())
	if err != nil {
		return nil, err
	}
	completeDiscovery(api.GenericAPIServer, generic.DiscoveryAddresses)
	return api, nil
}

func newTokenAuthenticator(expected string) authenticator.TokenFunc {
	owner := &user.DefaultInfo{Name: "ward", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
	return func(_ context.Context, token string) (*authenticator.Response, bool, error) {
		if subtle.ConstantTimeCompare([]byte(token), []byte(expected)) != 1 {
			return nil, false, nil
		}
		return &authenticator.Response{User: owner}, true, nil
	}
}

// embeddedVersion replaces the placeholder that Kubernetes' own build fills in, which `kubectl version` cannot parse.
type embeddedVersion struct {
	basecompatibility.EffectiveVersion
}

func (v embeddedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion = "v" + v.BinaryVersion().WithPatch(0).String() + "+ward"
	return info
}

type noServices struct{}

func (noServices) ResolveEndpoint(string, string, int32) (*url.URL, error) {
	return nil, errors.New("the embedded API has no Services")
}
