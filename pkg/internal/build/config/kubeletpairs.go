package config

import (
	"time"

	"k8s.io/utils/ptr"
)

// checkPairs finds settings that are each valid, and do not go together.
func (k *mergedKubelet) checkPairs() {
	k.checkImageCollection()
	k.checkShutdown()
	k.checkGatedSettings()
	k.checkSoftEviction()
	k.checkEnforcement()
	k.checkCPUManager()
	k.checkMemoryManager()
	k.checkTopologyManager()
	if ptr.Deref(k.MaxParallelImagePulls, 1) > 1 && ptr.Deref(k.SerializeImagePulls, false) {
		k.at("maxParallelImagePulls", "serializeImagePulls").Errorf(
			"maxParallelImagePulls above 1 needs serializeImagePulls: false")
	}
	if ptr.Deref(k.EnableSystemLogQuery, false) && !ptr.Deref(k.EnableSystemLogHandler, true) {
		k.at("enableSystemLogHandler", "enableSystemLogQuery").Errorf(
			"enableSystemLogQuery needs enableSystemLogHandler: true")
	}
	allowlisted := k.ImagePullCredentialsVerificationPolicy == "NeverVerifyAllowlistedImages"
	if len(k.PreloadedImagesVerificationAllowlist) > 0 && !allowlisted {
		k.at("preloadedImagesVerificationAllowlist").Errorf(
			"this needs imagePullCredentialsVerificationPolicy: NeverVerifyAllowlistedImages")
	}
}

func (k *mergedKubelet) checkImageCollection() {
	low := k.number("imageGCLowThresholdPercent", 80)
	high := k.number("imageGCHighThresholdPercent", 85)
	if low >= high && low <= 100 && high >= 0 { // checkValues reports one that is no percentage
		k.at("imageGCLowThresholdPercent", "imageGCHighThresholdPercent").Errorf(
			"the low threshold (%d) has to be below the high one (%d); their defaults are 80 and 85, "+
				"so set both %s and %s",
			low, high, named("imageGCLowThresholdPercent"), named("imageGCHighThresholdPercent"))
	}
	youngest := 2 * time.Minute
	if k.isSet("imageMinimumGCAge") {
		youngest = k.ImageMinimumGCAge.Duration
	}
	if oldest := k.ImageMaximumGCAge.Duration; oldest > 0 && oldest <= youngest {
		k.at("imageMinimumGCAge", "imageMaximumGCAge").Errorf(
			"imageMaximumGCAge (%s) has to be above imageMinimumGCAge (%s)", oldest, youngest)
	}
}

func (k *mergedKubelet) checkShutdown() {
	whole := k.ShutdownGracePeriod.Duration
	if k.ShutdownGracePeriodCriticalPods.Duration > whole {
		k.at("shutdownGracePeriod", "shutdownGracePeriodCriticalPods").Errorf(
			"shutdownGracePeriodCriticalPods is a part of shutdownGracePeriod, and cannot be longer")
	}
	if whole > 0 && len(k.ShutdownGracePeriodByPodPriority) > 0 {
		k.at("shutdownGracePeriod", "shutdownGracePeriodByPodPriority").Errorf(
			"shutdownGracePeriodByPodPriority takes the place of shutdownGracePeriod; remove one of them")
	}
}

// checkGatedSettings finds a setting whose feature gate is off.
func (k *mergedKubelet) checkGatedSettings() {
	const always = 0
	ownQuotaPeriod := k.CPUCFSQuotaPeriod != nil && k.CPUCFSQuotaPeriod.Duration != 100*time.Millisecond
	for _, rule := range []struct {
		key     string
		used    bool
		gate    string
		onSince int
	}{
		{"cpuCFSQuotaPeriod", ownQuotaPeriod, "CustomCPUCFSQuotaPeriod", 36},
		{"crashLoopBackOff", k.isSet("crashLoopBackOff"), "KubeletCrashLoopBackOffMax", 35},
		{"enableSystemLogQuery", ptr.Deref(k.EnableSystemLogQuery, false), "NodeLogQuery", 36},
		{"imageMaximumGCAge", k.isSet("imageMaximumGCAge"), "ImageMaximumGCAge", always},
		{
			"imagePullCredentialsVerificationPolicy", k.isSet("imagePullCredentialsVerificationPolicy"),
			"KubeletEnsureSecretPulledImages", 35,
		},
		{"memorySwap", k.isSet("memorySwap"), "NodeSwap", always},
		{"shutdownGracePeriod", k.isSet("shutdownGracePeriod"), "GracefulNodeShutdown", always},
		{
			"shutdownGracePeriodByPodPriority", len(k.ShutdownGracePeriodByPodPriority) > 0,
			"GracefulNodeShutdownBasedOnPodPriority", always,
		},
	} {
		if rule.used && !k.gate(rule.gate, rule.onSince) {
			k.at(rule.key).Errorf("kubelet 1.%d takes %s only with a feature gate; set %s to true under featureGates",
				k.minor, rule.key, rule.gate)
		}
	}
}
