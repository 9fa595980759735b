-- Applies one Transaction: every expectation is checked before anything is written.
-- Store adds the shebang, which decides what a full Redis does with it.
local expectations, steps = unpack(cjson.decode(ARGV[1]))

-- On every write, so that an old gateway also stops when a newer one upgrades the data beneath it.
local format = redis.call("GET", "format")
if format and tonumber(format) > tonumber(ARGV[2]) then
  return redis.error_reply("NEWERFORMAT The stored data has format " .. format .. ", and this release of Patchbay reads up to " ..
    ARGV[2] .. ". Upgrade Patchbay, or restore a backup from before the newer release ran.")
elseif not format then
  redis.call("SET", "format", ARGV[2])
end

local function holds(check)
  local reply = redis.call(unpack(check.command))
  return (reply and tostring(reply) or "") == check.equals
end

local function apply(list)
  for _, step in ipairs(list) do
    if not step.command then
      redis.call(unpack(step))
    elseif holds(step) == step.wanted then
      apply(step.steps)
    end
  end
end

for index, expectation in ipairs(expectations) do
  if holds(expectation) ~= expectation.wanted then return index end
end
apply(steps)
return 0
