# The long runs of docs/reliability.md. `make short-campaigns` is a short version of each, for CI.
# CAMPAIGN_FLAGS go to the program in tests/campaigns, which lists them under --help.

CAMPAIGNS := kills damage load limits large-jobs verdicts
TSAN_BUILD ?= $(BUILD)/tsan

.PHONY: short-campaigns campaign-races campaign-power-cuts $(CAMPAIGNS:%=campaign-%)
test-extra: short-campaigns
short-campaigns: $(BUILD)/bcored $(BUILD)/fault/bcored
	@$(MAKE) campaign-kills CAMPAIGN_FLAGS='--kills 10'
	@$(MAKE) campaign-power-cuts CAMPAIGN_FLAGS='--cuts 5'
	@$(MAKE) campaign-damage CAMPAIGN_FLAGS='--trials 20'
	@$(MAKE) campaign-load CAMPAIGN_FLAGS='--seconds 5'
	@$(MAKE) campaign-limits
	@$(MAKE) campaign-large-jobs CAMPAIGN_FLAGS='--scale 0.02 --seconds 0.3'
	@$(MAKE) campaign-races CAMPAIGN_FLAGS='--seconds 5 --clients 16'

$(CAMPAIGNS:%=campaign-%): campaign-%: $(BUILD)/bcored
	BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e $(PYTHON) \
		tests/campaigns/$(subst -,_,$*).py \
		$(CAMPAIGN_FLAGS)

campaign-power-cuts: $(BUILD)/fault/bcored
	BCORE_BUILD=$(abspath $(BUILD)/fault) PYTHONPATH=tests/e2e:tests/fault $(PYTHON) \
		tests/campaigns/power_cuts.py $(CAMPAIGN_FLAGS)

campaign-races:
	@$(MAKE) BUILD=$(TSAN_BUILD) SANITIZE=thread campaign-load \
		CAMPAIGN_FLAGS='--seconds 60 $(CAMPAIGN_FLAGS)'
