/* Models from Hugging Face's config.json. */
#include "tests/support.h"

#define RUN "run --platform ideal --ranks 1 --batch 1 --set sequence=64 --model "
#define SIZES                                                                                      \
    "\"hidden_size\": 64, \"num_hidden_layers\": 4, \"num_attention_heads\": 4, \"vocab_size\": "  \
    "100"

static double count_of(const char *model, const char *key)
{
    g_autoptr(json_t) run = fc_test_json(RUN "%s", model);
    return fc_test_number(json_array_get(json_object_get(run, "results"), 0), key);
}

/* The counts are those of the samples' SOURCE.md, which has the last norm and those of heads too.
 */
FC_TEST(real_configurations_have_their_published_parameters)
{
    static const struct {
        const char *folder, *preset;
        double total, active;
    } models[] = {{"llama-3.1-70b", "llama3-70b", 70553706496, 70553706496},
                  {"qwen3-32b", "qwen3-32b", 32762123264, 32762123264},
                  {"mixtral-8x7b", "mixtral-8x7b", 46702792704, 12879925248},
                  {"qwen3-235b-a22b", "qwen3-235b-a22b", 235093634560, 22190763520},
                  {"deepseek-v3", "deepseek-v3", 671026404352, 37552282624}};
    const char *samples = fc_test_shared("samples/huggingface-config");
    for (size_t i = 0; samples && i < G_N_ELEMENTS(models); i++) {
        g_autofree char *path = g_strdup_printf("%s/%s/config.json", samples, models[i].folder);
        assert_near(count_of(path, "model_parameters"), models[i].total, 1e-5);
        assert_near(count_of(path, "active_parameters"), models[i].active, 1e-5);
        assert_near(count_of(models[i].preset, "active_parameters"), models[i].active, 1e-5);
        assert_near(count_of(models[i].preset, "model_parameters"), models[i].total, 1e-5);
    }
}

FC_TEST(each_family_is_counted_by_its_own_design)
{
    static const double H = 64, TABLE = 6400, ATTENTION = 4 * 64 * 64, NORMS = 128;
    const struct {
        const char *keys;
        double parameters;
    } cases[] = {
        {"\"model_type\": \"gpt2\", \"n_embd\": 64, \"n_layer\": 4, \"n_head\": 4, "
         "\"vocab_size\": 100, \"n_inner\": null",
         4 * (12 * H * H + 13 * H) + TABLE},
        {"\"model_type\": \"llama\", " SIZES
         ", \"intermediate_size\": 100, \"num_key_value_heads\": 1",
         4 * (2.5 * H * H + 300 * H + NORMS) + 2 * TABLE},
        {"\"model_type\": \"gemma\", " SIZES ", \"intermediate_size\": 100, \"head_dim\": 32",
         4 * (2 * ATTENTION + 300 * H + NORMS) + TABLE},
        {"\"model_type\": \"qwen2_moe\", " SIZES
         ", \"intermediate_size\": 100, \"num_experts\": 6, "
         "\"num_experts_per_tok\": 2, \"moe_intermediate_size\": 10, \"decoder_sparse_step\": 2, "
         "\"shared_expert_intermediate_size\": 25",
         4 * (ATTENTION + NORMS) + 2 * 300 * H + 2 * (3 * H * 85 + 6 * H) + 2 * TABLE},
        {"\"model_type\": \"x\", \"text_config\": {\"model_type\": \"mistral\", " SIZES
         ", \"intermediate_size\": 100, \"tie_word_embeddings\": true}",
         4 * (ATTENTION + 300 * H + NORMS) + TABLE},
        {"\"model_type\": \"gemma3_text\", \"hidden_size\": 64, \"num_hidden_layers\": 4, "
         "\"intermediate_size\": 100",
         4 * (2 * (8 + 4) * 256 * H + 300 * H + NORMS) + 262208 * H},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("\xEF\xBB\xBF{\r\n\t%s\r\n}\r\n", cases[i].keys);
        fc_test_write("family.JSON", text);
        assert_exact(count_of("family.JSON", "model_parameters"), cases[i].parameters);
    }
}

FC_TEST(what_a_configuration_leaves_open_draws_a_warning)
{
    fc_test_write("novel.json",
                  "{\"model_type\": \"novel\", \"max_position_embeddings\": 131072, " SIZES "}");
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast run --platform h100-ndr --ranks 1 --batch 1 --model novel.json");
    assert_contains(outcome.err, "taken to be built like Llama");
    assert_contains(outcome.err, "taken to have 4096 tokens");
    assert_contains(outcome.out, "novel, tp1");
}

FC_TEST(a_configuration_that_cannot_be_modelled_is_refused)
{
    static const char *const cases[][2] = {
        {"{\"model_type\": \"jamba\", \"mamba_d_state\": 16, " SIZES "}",
         "not one stack of equal attention layers"},
        {"{\"model_type\": \"t5\", \"is_encoder_decoder\": true}", "not one stack"},
        {"{\"model_type\": \"llama\", \"hidden_size\": 64}", "has no 'num_hidden_layers'"},
        {"{\"model_type\": \"mixtral\", \"num_local_experts\": 8, \"intermediate_size\": 9, " SIZES
         "}",
         "no 'num_experts_per_tok'"},
        {"{\"model_type\": \"llama\", \"num_key_value_heads\": 3, \"intermediate_size\": 9, " SIZES
         "}",
         "refused.json:1:"},
        {"{\"model_type\": \"llama\", \"hidden_size\": 6", "refused.json:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fc_test_write("refused.json", cases[i][0]);
        fc_test_refused(2, cases[i][1], RUN "refused.json");
    }
}
