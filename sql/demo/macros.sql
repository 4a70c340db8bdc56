-- Random numbers as functions of the seed and a name, so that neither thread order nor DuckDB's version moves them.

create macro uniform(subject, aspect) as
((md5_number_lower(concat_ws(':', getvariable('seed'), subject, aspect)) >> 12) + 0.5) / 4503599627370496;

-- The logistic quantile, scaled to be close to a standard normal, and cut at three deviations.
create macro bell(subject, aspect) as greatest(-3, least(3, -0.5513 * ln(1 / uniform(subject, aspect) - 1)));

create macro long_tailed(subject, aspect, middle, spread) as
cast(ceil(middle * exp(spread * bell(subject, aspect))) as integer);
