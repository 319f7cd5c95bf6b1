-- Argo CD's health check for a KafkaConnector. Argo CD sets the global `obj`.

local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local function is(kind, value)
  return conditions[kind] ~= nil and conditions[kind].status == value
end

local ready = conditions.Ready
if ready == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the operator" }
end

local function health(verdict, condition)
  return { status = verdict, message = condition.reason .. ": " .. condition.message }
end

if is("Reconciling", "True") then
  return health("Progressing", conditions.Reconciling)
elseif not is("Ready", "True") then
  return health("Degraded", ready)
elseif ready.reason == "Paused" or ready.reason == "Stopped" then
  return health("Suspended", ready)
elseif is("Completed", "False") then
  return health("Progressing", ready)
end
return health("Healthy", ready)
