-- The workloads that have a policy or log a version. The others have nothing to compare, and cost the build nothing.
-- store: inline

select distinct workload
from call_policies
where is_compared
