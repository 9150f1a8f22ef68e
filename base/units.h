/* Reads and writes quantities with their units. Values are in bytes, seconds and bytes a second. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Every parser refuses negative numbers, and its error says what would be right. */
typedef bool fc_parser(const char *text, double *value, GError **error);

fc_parser fc_parse_number;
fc_parser fc_parse_size;  /* whole bytes, up to the limit on a message */
fc_parser fc_parse_speed; /* flops a second */
fc_parser fc_parse_time;
fc_parser fc_parse_time_per_byte; /* a time, with or without "/B" after it */
fc_parser fc_parse_bandwidth;
fc_parser fc_parse_fraction; /* "25%" or "0.25" */
fc_parser fc_parse_ratio;    /* "2" or "2:1" */

/* Short texts are returned by value, so that they can stand in an argument list. */
typedef struct {
    char text[40];
} fc_label;

fc_label fc_format_size(uint64_t bytes); /* exact: "64 KiB", "1 MB", "1,500 B" */
fc_label fc_format_time(double seconds); /* four significant digits: "29.40 us" */
fc_label fc_format_time_range(double low_s, double high_s); /* three digits: "0.912 to 1.30 ms" */
fc_label fc_format_bandwidth(double rate);                  /* in bytes: "12.50 GB/s" */
fc_label fc_format_link_rate(double rate);                  /* in bits: "400 Gb/s" */
fc_label fc_format_count(uint64_t count);                   /* "1,048,576" */
fc_label fc_format_rough_count(double count); /* two significant digits: "1.1 trillion" */
fc_label fc_format_rough_size(double bytes);  /* likewise: "330 TB" */
fc_label fc_format_exact(double number);      /* the shortest of 15 or 17 digits that reads back */
fc_label fc_format_rate(double rate);         /* a count, with decimals when it is small */
fc_label fc_format_money(double amount);      /* "1,250" or "12.50" */
