/* The catalogue's models against their published sizes. */
#include "base/text.h"
#include "models/workload/training/model/model.h"
#include "tests/support.h"

static fc_model read_model(const char *name)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) value = fc_value_scalar(name, FC_NOWHERE);
    fc_model model;
    fc_model_read(&diagnostics, value, &model);
    g_assert_no_error(diagnostics.error);
    return model;
}

/* The counts are those of the frameworks' own definitions. A transformer's leaves out its last norm
 * and any table of positions. */
FC_TEST(each_model_has_its_published_parameters)
{
    static const struct {
        const char *name;
        double parameters;
    } models[] = {{"LeNet", 431080},
                  {"CIFAR-10 Quick", 145578},
                  {"AlexNet", 60965224},
                  {"VGG-16", 138357544},
                  {"GoogLeNet", 6998552},
                  {"Inception V3", 27161264},
                  {"ResNet-50", 25557032},
                  {"resnet_101", 44549160},
                  {"BERT-Base", 110106428},
                  {"BERT-Large", 336226108},
                  {"gpt2-xl", 1557611200 - 1026 * 1600},
                  {"llama3-8b", 8030261248 - 4096},
                  {"llama3-70b", 70553706496 - 8192},
                  {"mixtral-8x7b", 46702792704 - 4096}};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        fc_model model = read_model(models[i].name);
        g_assert_cmpfloat(model.parameters, ==, models[i].parameters);
        fc_model_clear(&model);
    }
}

/* torchvision gives 4.09, 7.80 and 15.47 billion multiplications and additions. */
FC_TEST(the_arithmetic_is_the_published_one)
{
    static const char *const names[] = {"resnet50", "resnet101", "vgg16"};
    static const double products[] = {4.09e9, 7.80e9, 15.47e9};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        fc_model model = read_model(names[i]);
        double flops = 0;
        for (guint j = 0; j < model.layers->len; j++)
            flops += g_array_index(model.layers, fc_layer, j).flops;
        assert_near(flops, 2 * products[i], 0.002);
        fc_model_clear(&model);
    }
}

/* Sums of the sizes and of their logarithms tell two collections of tensors apart. */
FC_TEST(resnets_have_the_tensors_that_pytorch_logged)
{
    static const char *const names[] = {"resnet50", "resnet101"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *file =
            g_strdup_printf("measured/model-layers/backward-per-tensor/%s.bk.log", names[i]);
        const char *path = fc_test_shared(file);
        if (!path)
            return;
        g_autoptr(GPtrArray) rows = fc_test_rows(path);
        fc_model model = read_model(names[i]);
        double logged = 0, own = 0;
        g_assert_cmpuint(model.tensors->len, ==, rows->len - 2);
        for (guint j = 0; j < model.tensors->len; j++) {
            logged += log(g_ascii_strtod(((char **)rows->pdata[j + 2])[1], NULL) / 4);
            own += log((double)g_array_index(model.tensors, fc_tensor, j).elements);
        }
        assert_near(own, logged, 1e-12);
        fc_model_clear(&model);
    }
}

FC_TEST(a_users_model_may_repeat_blocks_and_start_from_another)
{
    fc_test_write("mine.yaml", "layers:\n- {tensors: [8 x 3X2, 8], uses: 10}\n- {repeat: 3, "
                               "layers: [{tensors: 100}, {flops: 7}]}\n");
    fc_model model = read_model("mine.yaml");
    g_assert_cmpstr(model.name, ==, "mine");
    g_assert_cmpfloat(model.parameters, ==, 48 + 8 + 300);
    g_assert_cmpuint(model.layers->len, ==, 7);
    g_assert_cmpfloat(g_array_index(model.layers, fc_layer, 0).flops, ==, 2 * 48 * 10);
    fc_model_clear(&model);
    fc_test_write("half.yaml", "{preset: llama3-8b, layers: 16, vocabulary: 0}");
    model = read_model("half.yaml");
    g_assert_cmpfloat(model.parameters, ==, 16 * 218112000.0);
    fc_model_clear(&model);
}

FC_TEST(a_model_past_the_limit_is_refused_at_once)
{
    fc_test_write("vast.yaml",
                  "layers: [{repeat: 100000, layers: [{repeat: 100000, layers: [{tensors: 1}]}]}]");
    fc_test_refused(2, "above the limit of 100000 layers or tensors",
                    "run --platform ideal --model vast.yaml --batch 1");
}
